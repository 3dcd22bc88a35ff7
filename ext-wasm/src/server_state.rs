//! The states of the language server, and the limit on restarting it after crashes.

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum State {
    /// Nothing has needed the server yet.
    #[default]
    Idle,
    /// `OpenCL.server.enable` is off.
    Off,
    Starting,
    Running,
    /// It stays so until a setting changes or the user restarts it.
    Failed(String),
}

/// The times at which the server ended unasked.
#[derive(Debug, Default)]
pub(crate) struct Crashes {
    seconds: Vec<f64>,
}

impl Crashes {
    const LIMIT: usize = 5;
    const WINDOW_SECONDS: f64 = 180.0;

    /// Records a crash. The error says why the server should not be started again.
    pub(crate) fn record(&mut self, now_seconds: f64) -> Result<(), String> {
        self.seconds.retain(|then| now_seconds - then < Self::WINDOW_SECONDS);
        self.seconds.push(now_seconds);
        if self.seconds.len() < Self::LIMIT {
            return Ok(());
        }
        self.seconds.clear();
        Err(format!(
            "The OpenCL language server ended {} times in {} minutes, and was not started again.",
            Self::LIMIT,
            Self::WINDOW_SECONDS / 60.0
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn restarts(times: &[f64]) -> Vec<bool> {
        let mut crashes = Crashes::default();
        times.iter().map(|&time| crashes.record(time).is_ok()).collect()
    }

    #[test]
    fn gives_up_on_the_fifth_quick_crash_and_then_counts_anew() {
        assert_eq!(
            restarts(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]),
            [true, true, true, true, false, true]
        );
    }

    #[test]
    fn forgets_old_crashes() {
        assert_eq!(restarts(&[0.0, 50.0, 100.0, 150.0, 200.0, 250.0]), [true; 6]);
    }
}
