//! PyTorch's fused attention, in a Python process that runs `attention.py` and takes turns with us.

use crate::goals::Peer;
use anyhow::{Context, Result};
use isowave_bench::matrix::problem::HEAD_SIZE;
use std::io::{BufRead, BufReader, ErrorKind, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Pytorch {
    /// Its version, and the kernel that was fastest.
    pub name: String,
    child: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Pytorch {
    pub fn start(card: usize, tokens: usize, heads: usize) -> Result<Peer<Self>> {
        let mut python = Command::new("python3");
        python.args(["-u", "-c", include_str!("attention.py")]);
        python.args([card, tokens, heads, HEAD_SIZE].map(|number| number.to_string()));
        let mut child = match python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Err("PyTorch is not on this machine: no python3".into()));
            }
            spawned => spawned.context("cannot start python3")?,
        };
        let mut pytorch = Self {
            name: String::new(),
            replies: BufReader::new(child.stdout.take().expect("it is piped")).lines(),
            child,
        };
        pytorch.name = pytorch.reply()?;
        Ok(match pytorch.name.strip_prefix("absent: ") {
            Some(reason) => Err(reason.to_owned()),
            None => Ok(pytorch),
        })
    }

    fn reply(&mut self) -> Result<String> {
        Ok((self.replies.next()).context("PyTorch failed, with the message above")??)
    }

    /// As [`crate::timing::time_batch`].
    pub fn time_batch(&mut self, count: u32) -> Result<f64> {
        writeln!(self.child.stdin.as_ref().expect("it is piped"), "{count}")?;
        self.reply()?.parse().context("PyTorch gave no time")
    }
}

impl Drop for Pytorch {
    /// Waiting closes its input, at which it ends and frees the card.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
