//! `cargo isowave`: shows what the compiler makes of kernels.

mod doctor;
mod emit;
mod listing;
mod project;
mod report;
mod show;
mod workspace;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand, ValueEnum};
use isowave_lower::inspect::{Kernel, default_options};
use isowave_lower::pipeline::{Options, Target};
use project::Project;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Shows what the isowave compiler makes of kernels.
///
/// It reads the source as a build script would. Where macros or a build script write kernels, it
/// runs cargo.
#[derive(Parser)]
#[command(bin_name = "cargo isowave", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Lists the kernels, and the instances of generic ones
    List(Input),
    /// Prints one kernel at one stage of compilation
    #[command(allow_missing_positional = true)]
    Show {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        request: show::Request,
    },
    /// Gives each kernel's registers, memory, occupancy, bounds checks and flat accesses
    Report {
        #[command(flatten)]
        choice: Choice,
        #[arg(long, default_value = "table")]
        format: report::Format,
    },
    /// Writes the binaries, and a manifest from which the runtime can load them
    Emit {
        #[command(flatten)]
        choice: Choice,
        /// The folder to write to
        #[arg(long, short)]
        out: PathBuf,
    },
    /// Looks for drivers and cards, and runs a small kernel on each
    Doctor,
}

#[derive(Args)]
struct Input {
    /// A source file, or a package's folder or Cargo.toml [default: the current package]
    path: Option<PathBuf>,
    /// Features of the package to turn on
    #[arg(long, short = 'F', value_delimiter = ',')]
    features: Vec<String>,
    /// Turns on all of the package's features
    #[arg(long)]
    all_features: bool,
    /// Leaves the package's default features off
    #[arg(long)]
    no_default_features: bool,
}

#[derive(Args)]
struct Choice {
    #[command(flatten)]
    input: Input,
    /// Only these kernels
    #[arg(long, short, value_delimiter = ',')]
    kernel: Vec<String>,
    /// Only these targets
    #[arg(
        long,
        short,
        value_delimiter = ',',
        default_value = "ptx,gfx1100,gfx942,gfx1201"
    )]
    target: Vec<TargetName>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum TargetName {
    Ptx,
    Gfx1100,
    Gfx942,
    Gfx1201,
}

impl From<TargetName> for Target {
    fn from(name: TargetName) -> Self {
        match name {
            TargetName::Ptx => Self::Ptx,
            TargetName::Gfx1100 => Self::Gfx1100,
            TargetName::Gfx942 => Self::Gfx942,
            TargetName::Gfx1201 => Self::Gfx1201,
        }
    }
}

impl Choice {
    fn targets(&self) -> Vec<Target> {
        let all = TargetName::value_variants().iter();
        all.filter(|name| self.target.contains(name))
            .map(|&name| name.into())
            .collect()
    }
}

/// A kernel, with the name that `list` prints.
struct Named<'a> {
    path: String,
    kernel: Kernel<'a>,
}

fn options() -> Options {
    Options {
        listing: true,
        ..default_options()
    }
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's name on, and running the program directly does not.
    let words = std::env::args_os().enumerate();
    let words = words.filter(|(index, word)| !(*index == 1 && word == "isowave"));
    let command = Arguments::parse_from(words.map(|(_, word)| word)).command;
    let mut text = String::new();
    let outcome = run(command, &mut text);
    let written = match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(()),
    };
    let Err(error) = outcome.and(written) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {}", error.to_string().trim_start_matches("error: "));
    ExitCode::FAILURE
}

/// What is in `out` is printed even if this fails.
fn run(command: Command, out: &mut String) -> Result<()> {
    match command {
        Command::List(input) => {
            let project = Project::read(&input)?;
            out.extend(project.all()?.into_iter().map(|named| named.path + "\n"));
        }
        Command::Show { mut input, request } => {
            let mut names = vec![request.kernel.clone()];
            // No kernel has such a name.
            if input.path.is_none() && request.kernel.contains(['.', '/', '\\']) {
                input.path = names.pop().map(PathBuf::from);
            }
            let project = Project::read(&input)?;
            *out = match &project.kernels(&names)?[..] {
                [only] => show::show(&only.kernel, &request)?,
                _ => return Err("name one of the kernels that `list` prints".into()),
            };
        }
        Command::Report { choice, format } => {
            let project = Project::read(&choice.input)?;
            report::write(
                &project.kernels(&choice.kernel)?,
                &choice.targets(),
                format,
                out,
            )?;
        }
        Command::Emit {
            choice,
            out: folder,
        } => {
            let project = Project::read(&choice.input)?;
            let files = emit::emit(
                &project.kernels(&choice.kernel)?,
                &choice.targets(),
                &folder,
            )?;
            out.extend(files.iter().map(|file| format!("{}\n", file.display())));
        }
        Command::Doctor => doctor::examine(out)?,
    }
    Ok(())
}
