//! What threads share: locks, a signal to stop, and the time.

use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use crate::model::Time;

/// A panic in any of a replica's threads ends the process, so poisoning has nothing left to protect.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits on `changed` for as long as `waiting` holds, but no longer than `most`.
pub fn wait_while<'a, T>(
    mutex: &'a Mutex<T>,
    changed: &Condvar,
    most: Duration,
    waiting: impl FnMut(&mut T) -> bool,
) -> MutexGuard<'a, T> {
    changed.wait_timeout_while(lock(mutex), most, waiting).unwrap_or_else(PoisonError::into_inner).0
}

#[derive(Clone, Default)]
pub struct Stop(Arc<(Mutex<bool>, Condvar)>);

impl Stop {
    pub fn raise(&self) {
        *lock(&self.0.0) = true;
        self.0.1.notify_all();
    }

    pub fn is_raised(&self) -> bool {
        *lock(&self.0.0)
    }

    /// Sleeps unless it is raised, and says whether it is.
    pub fn wait(&self, most: Duration) -> bool {
        *wait_while(&self.0.0, &self.0.1, most, |raised| !*raised)
    }
}

/// The wall clock at start-up plus the time since, so that a clock that is set cannot cut a wait short.
pub fn now() -> Time {
    static START: LazyLock<(Duration, Instant)> =
        LazyLock::new(|| (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now()));
    Time(i64::try_from((START.0 + START.1.elapsed()).as_millis()).unwrap_or(i64::MAX))
}

/// When this process last woke from a freeze, or the default if it never has. It watches from the first call on.
pub fn thawed_at() -> Time {
    const FREEZE: Duration = Duration::from_secs(8);
    /// When it was last seen to run, and the answer then.
    static SEEN: LazyLock<Mutex<(Time, Time)>> = LazyLock::new(|| {
        spawn("freeze-watch", || {
            loop {
                std::thread::sleep(FREEZE / 8);
                thawed_at();
            }
        });
        Mutex::new((now(), Time::default()))
    });
    let (mut seen, now) = (lock(&SEEN), now());
    *seen = (now, if now.since(seen.0) >= FREEZE { now } else { seen.1 });
    seen.1
}

/// Twelve random hexadecimal digits.
pub fn unique() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..12].into()
}

/// Starts a named thread that logs within the caller's span.
pub fn spawn<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let span = tracing::Span::current();
    let thread = std::thread::Builder::new().name(name.into()).spawn(move || span.in_scope(work));
    thread.expect("the system refused a thread; raise the limit on processes")
}
