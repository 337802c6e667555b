mod calls;
mod division;
mod files;
mod uniformity;
mod unrolling;

use isowave_opt::Options;

const OPTIONS: Options = Options {
    wave_size: 32,
    optimise: true,
    verify: true,
    samplers: true,
    buffers: true,
};
