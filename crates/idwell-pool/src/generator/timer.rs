//! Waking a task after a time, without any runtime's help. The thread lives only while tasks are waiting.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};
use std::task::Waker;
use std::time::{Duration, Instant};

use idwell::Result;
use idwell::internal::process::ForkLocal;

use crate::lock;
use crate::thread::spawn;

const LINGER: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Timer {
    alarms: Mutex<Alarms>,
    changed: Condvar,
}

#[derive(Default)]
struct Alarms {
    due: BTreeMap<Instant, Vec<Waker>>,
    has_thread: bool,
}

static TIMER: ForkLocal<Timer> = ForkLocal::new();

pub(super) fn wake_after(duration: Duration, waker: Waker) -> Result<()> {
    let (timer, at) = (TIMER.get_or_init(Timer::default), Instant::now() + duration);
    let mut alarms = lock(&timer.alarms);
    if !alarms.has_thread {
        spawn("idwell-timer", || timer.serve())?;
        alarms.has_thread = true;
    }
    if alarms.due.first_key_value().is_none_or(|(&first, _)| at < first) {
        timer.changed.notify_one();
    }
    alarms.due.entry(at).or_default().push(waker);
    Ok(())
}

impl Timer {
    fn serve(&self) {
        let mut alarms = lock(&self.alarms);
        loop {
            let now = Instant::now();
            let pause = match alarms.due.first_entry() {
                Some(first) if *first.key() <= now => {
                    let woken = first.remove();
                    // A waker may poll its task at once, and that task may set another alarm.
                    drop(alarms);
                    woken.into_iter().for_each(Waker::wake);
                    alarms = lock(&self.alarms);
                    continue;
                }
                Some(first) => *first.key() - now,
                None => LINGER,
            };
            let was_idle = alarms.due.is_empty();
            alarms = self.changed.wait_timeout(alarms, pause).unwrap_or_else(PoisonError::into_inner).0;
            if was_idle && alarms.due.is_empty() {
                alarms.has_thread = false;
                return;
            }
        }
    }
}
