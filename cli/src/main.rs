//! `cargo isowave`: shows what the compiler makes of a kernel.

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};
use isowave_lower::inspect::{Kernel, Source, default_options};
use isowave_lower::pipeline::{Options, Target};

/// Shows what the isowave compiler makes of a kernel.
///
/// It reads FILE and the modules that it declares, as a build script would. It does not run rustc,
/// and does not see other crates.
#[derive(Parser)]
#[command(bin_name = "cargo isowave", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Lists the kernels in a file, and the instances of generic ones
    List { file: PathBuf },
    /// Prints one kernel at one stage of compilation
    Show {
        file: PathBuf,
        /// A name as `list` prints it; the modules can be left out where that is unambiguous
        kernel: String,
        #[arg(long = "as", value_name = "STAGE", default_value = "ptx")]
        stage: Stage,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    /// The IR from the front end
    Ir,
    /// The IR after optimisation
    Opt,
    /// PTX for NVIDIA cards
    Ptx,
    /// Assembly for AMD's RDNA3
    Gfx1100,
    /// The uniform values that AMD's vector unit computes, and why
    Scalarisation,
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's name on, and running the program directly does not.
    let words = std::env::args_os().enumerate();
    let words = words.filter(|(index, word)| !(*index == 1 && word == "isowave"));
    let text = match run(Arguments::parse_from(words.map(|(_, word)| word)).command) {
        Ok(text) => text,
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the output: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(command: Command) -> Result<String, Box<dyn Error>> {
    match command {
        Command::List { file } => {
            let source = Source::from_file(file)?;
            Ok(source
                .kernels()?
                .iter()
                .map(|kernel| kernel.path() + "\n")
                .collect())
        }
        Command::Show {
            file,
            kernel,
            stage,
        } => {
            let source = Source::from_file(file)?;
            show(find(&source.kernels()?, &kernel)?, stage)
        }
    }
}

fn find<'a>(kernels: &'a [Kernel<'a>], name: &str) -> Result<&'a Kernel<'a>, String> {
    if let Some(kernel) = kernels.iter().find(|kernel| kernel.path() == name) {
        return Ok(kernel);
    }
    let named: Vec<_> = kernels
        .iter()
        .filter(|kernel| kernel.name() == name)
        .collect();
    let paths = |kernels: Vec<&Kernel>| {
        let paths: Vec<_> = kernels.iter().map(|kernel| kernel.path()).collect();
        paths.join(", ")
    };
    match named[..] {
        [kernel] => Ok(kernel),
        [] if kernels.is_empty() => {
            Err("error: the file has no `#[kernel]` outside a function".into())
        }
        [] => Err(format!(
            "error: there is no kernel `{name}`; there are {}",
            paths(kernels.iter().collect())
        )),
        _ => Err(format!("error: `{name}` could be any of {}", paths(named))),
    }
}

fn show(kernel: &Kernel, stage: Stage) -> Result<String, Box<dyn Error>> {
    let options = Options {
        listing: true,
        ..default_options()
    };
    let target = match stage {
        Stage::Ir => return Ok(kernel.ir()?.to_string()),
        Stage::Opt => return Ok(kernel.optimised(Target::Ptx, &options)?.to_string()),
        Stage::Scalarisation => return Ok(kernel.scalarisation(&options)?),
        Stage::Ptx => Target::Ptx,
        Stage::Gfx1100 => Target::Gfx1100,
    };
    let binary = kernel.compile(&[target], &options)?.binaries.pop();
    let binary = binary.ok_or("error: the kernel's `targets(…)` leaves this target out")?;
    Ok(binary
        .listing
        .map_or_else(|| String::from_utf8(binary.bytes), Ok)?)
}
