//! What a person sees of a job: a progress bar in a terminal, and a line now and then in a log.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};

use crate::report::TrainPoint;

const BAR_STEPS: u64 = 1000;
const LOG_INTERVAL: Duration = Duration::from_secs(20);

pub struct Meter {
    bar: ProgressBar,
    logged: Option<Instant>,
}

impl Meter {
    pub fn new(bars: &MultiProgress, label: String) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%\n{msg}")
            .expect("the template is valid");
        Self {
            bar: bars.add(ProgressBar::new(BAR_STEPS).with_style(style).with_prefix(label)),
            logged: None,
        }
    }

    /// `done` is of the stage, and `left` of the whole run.
    pub fn show(&mut self, point: &TrainPoint, done: f64, left: Duration) {
        let TrainPoint { step, loss, bytes_per_second, .. } = point;
        let message = format!(
            "step {step}, loss {loss:.3} bits/byte, {bytes_per_second:.0} bytes/s, {} left",
            HumanDuration(left)
        );
        self.logged = self.logged.filter(|_| done < 1.0);
        self.log_now_and_then(&format!("{:.0}%, {message}", 100.0 * done.min(1.0)));
        self.bar.set_position((done * BAR_STEPS as f64) as u64);
        self.bar.set_message(message);
    }

    /// Shows how work other than steps is going.
    pub fn mention(&mut self, state: String) {
        self.log_now_and_then(&state);
        self.bar.set_message(state);
    }

    fn log_now_and_then(&mut self, line: &str) {
        if self.bar.is_hidden() && self.logged.is_none_or(|last| last.elapsed() > LOG_INTERVAL) {
            self.say(line);
            self.logged = Some(Instant::now());
        }
    }

    pub fn say(&self, line: &str) {
        let label = self.bar.prefix();
        self.bar.suspend(|| eprintln!("{label}: {line}"));
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
