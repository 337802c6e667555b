//! The line table, as LLVM reads it.

use crate::harness::{checked, on_each, with_callees};
use isowave_amdgpu::{compile, witness};
use isowave_ir::{Location, Op};

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_objdump_gives_each_instruction_its_file_and_line() {
    // Enough code between two lines that the address cannot advance in a special opcode.
    let filler: String = (0..40)
        .map(|n| format!("atomic_store [{} align 4] %out, %t\n", 4 * n))
        .collect();
    let body =
        format!("{filler}%f: f32 = u_to_f %t\n%g: f32 = call $1 %f\nstore [0 align 4] %out, %g");
    let callee = "fn \"helper\"(%x: f32) -> f32 {\n%y: f32 = exp2 %x\nreturn %y\n}";
    let mut module = with_callees("", "", &body, callee);
    let places = [
        (Op::AtomicStore, "src/main.rs", 70_000, "global_store"),
        (Op::UToF, "src/main.rs", 12, "v_cvt_f32_u32"),
        (Op::Call, "src/main.rs", 13, "s_call_b64"),
        (Op::Exp2, "other crate/größe.rs", 3, "v_exp_f32"),
    ];
    for (op, file, line, _) in places {
        let loc = module.locations.push(Location {
            file: file.into(),
            line,
            column: 100,
        });
        for function in module.functions.values_mut() {
            function
                .insts
                .values_mut()
                .filter(|inst| inst.op == op)
                .for_each(|inst| inst.loc = loc);
        }
    }
    for options in on_each(checked()) {
        let object = compile(&module, &options).unwrap().code_object;
        let text = String::from_utf8(
            witness::run("llvm-objdump-22", &["-d", "-l", "-"], &object).unwrap(),
        )
        .unwrap();
        assert!(text.contains("<helper>:"), "{text}");
        for (_, file, line, mnemonic) in places {
            let before = &text[..text.find(mnemonic).unwrap()];
            let place = before
                .lines()
                .rfind(|line| line.starts_with("; ") && line.contains(".rs"));
            assert_eq!(place, Some(&*format!("; {file}:{line}")), "{text}");
        }
    }
}
