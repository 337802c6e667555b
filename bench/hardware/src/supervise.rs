//! Hands jobs to worker processes, and replaces a worker that crashes, hangs or loses the card.
//!
//! A request is a job's name on a line. The reply is a line that starts with its status.

use crate::jobs::Job;
use anyhow::{Context, Result, ensure};
use isowave::Device;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

const PASSED: &str = "passed: ";
const FAILED: &str = "failed: ";
/// A fault spoils the driver's context for the rest of the process.
const LOST: &str = "lost the card: ";

/// A job's answer, or why it failed.
pub type Reply = Result<String, String>;

#[derive(Clone, Copy)]
pub struct Limits {
    pub job: Duration,
    pub deadline: Instant,
}

fn open_card() -> Result<Device> {
    let device = Device::best()?;
    ensure!(!device.is_emulator(), "there is only {device}");
    Ok(device)
}

/// The worker's side.
pub fn serve(limit: Duration) -> Result<()> {
    let (jobs, card) = (Job::all(), open_card());
    for request in io::stdin().lines() {
        let request = request?;
        let job = jobs.iter().find(|job| job.name() == request);
        let reply = match (&card, job.context("no such job")?) {
            (Err(error), _) => format!("{LOST}{error}"),
            (Ok(card), job) => match job.run(card, limit) {
                Ok(answer) => format!("{PASSED}{answer}"),
                Err(error) => match card.zeros::<u8>(1).and_then(|probe| probe.to_vec()) {
                    Ok(_) => format!("{FAILED}{error:#}"),
                    Err(_) => format!("{LOST}{error:#}"),
                },
            },
        };
        println!("{}", reply.replace('\n', " "));
    }
    Ok(())
}

struct Worker {
    child: Option<Child>,
    requests: ChildStdin,
    replies: Receiver<String>,
}

impl Worker {
    fn start(limit: Duration) -> io::Result<Worker> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["--worker", "--timeout", &limit.as_secs().to_string()]);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let requests = child.stdin.take().expect("it is piped");
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            let is_reply =
                |line: &String| [PASSED, FAILED, LOST].iter().any(|s| line.starts_with(s));
            let mut lines = output.lines().map_while(Result::ok).filter(is_reply);
            lines.try_for_each(|line| sender.send(line))
        });
        Ok(Worker {
            child: Some(child),
            requests,
            replies,
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            // A process stuck in the driver may be slow to die, and the run must not wait for it.
            let _ = child.kill();
            thread::spawn(move || child.wait());
        }
    }
}

/// Runs one job on the `idle` worker or a new one, which is kept only if it is still sound.
fn ask(idle: &mut Option<Worker>, job: &Job, limits: Limits) -> Reply {
    let left = limits.deadline.saturating_duration_since(Instant::now());
    if left.is_zero() {
        return Err("not run: the time was up".to_owned());
    }
    let worker = idle.take().map_or_else(|| Worker::start(limits.job), Ok);
    let mut worker = worker.map_err(|error| format!("cannot start a worker: {error}"))?;
    writeln!(worker.requests, "{}", job.name()).map_err(|_| "crashed")?;
    let patience = limits.job.min(left);
    let line = (worker.replies.recv_timeout(patience)).map_err(|error| match error {
        RecvTimeoutError::Timeout => format!("hung: no answer in {} s", patience.as_secs()),
        RecvTimeoutError::Disconnected => "crashed".to_owned(),
    })?;
    if let Some(reason) = line.strip_prefix(LOST) {
        return Err(reason.to_owned());
    }
    *idle = Some(worker);
    match line.strip_prefix(PASSED) {
        Some(answer) => Ok(answer.to_owned()),
        None => Err(line[FAILED.len()..].to_owned()),
    }
}

/// Runs the jobs, `workers` at a time, and returns their replies in order.
pub fn run(jobs: &[Job], workers: usize, limits: Limits) -> Vec<(Job, Reply)> {
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut idle, mut replies) = (None, Vec::new());
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(index) else {
                return replies;
            };
            replies.push((index, ask(&mut idle, job, limits)));
            if (index + 1).is_multiple_of(100) {
                eprintln!("{} of {}", index + 1, jobs.len());
            }
        }
    };
    let mut replies: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined
            .flat_map(|replies| replies.expect("a supervisor panicked"))
            .collect()
    });
    replies.sort_by_key(|(index, _)| *index);
    let paired = replies.into_iter();
    paired
        .map(|(index, reply)| (jobs[index].clone(), reply))
        .collect()
}
