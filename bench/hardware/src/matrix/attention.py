"""Times PyTorch's fastest fused causal attention, for the hardware check.

The arguments are the card's number, the tokens, the heads and the size of a head.
It prints its name, or `absent: ` and why. Then it answers each line, a number of
launches, with the microseconds of one.
"""

import importlib
import sys

FUSED = ("CUDNN_ATTENTION", "FLASH_ATTENTION", "EFFICIENT_ATTENTION")


def main() -> None:
    card, tokens, heads, size = map(int, sys.argv[1:])
    try:
        torch = importlib.import_module("torch")
        kernels = importlib.import_module("torch.nn.attention")
    except ImportError as error:
        print(f"absent: PyTorch is not on this machine: {error}".splitlines()[0])
        return
    if not torch.cuda.is_available():
        print("absent: this machine's PyTorch sees no card")
        return

    torch.cuda.set_device(card)
    shape = (3, 1, heads, tokens, size)
    qkv = torch.empty(shape, dtype=torch.bfloat16, device="cuda").uniform_(-2, 2)
    query, key, value = qkv[0], qkv[1], qkv[2]
    attend = torch.nn.functional.scaled_dot_product_attention

    def micros(kernel: str, count: int) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        with kernels.sdpa_kernel(getattr(kernels.SDPBackend, kernel)):
            attend(query, key, value, is_causal=True)
            start.record()
            for _ in range(count):
                attend(query, key, value, is_causal=True)
            end.record()
        end.synchronize()
        return 1e3 * float(start.elapsed_time(end)) / count

    times: dict[str, float] = {}
    for kernel in FUSED:
        try:
            times[kernel] = min(micros(kernel, 10) for _ in range(3))
        except (AttributeError, RuntimeError) as error:
            print(f"PyTorch cannot run {kernel}: {error}", file=sys.stderr)
    if not times:
        print("absent: this machine's PyTorch has no fused attention for the card")
        return
    fastest = min(times, key=times.__getitem__)
    print(f"PyTorch {torch.__version__} {fastest}")
    for line in sys.stdin:
        print(micros(fastest, int(line)))


if __name__ == "__main__":
    main()
