//! The async calls, on tokio and on no runtime at all.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;

use idwell_pool::{ErrorKind, PoolOptions};

use crate::common::*;

fn on_tokio<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
}

fn on_no_runtime<T>(work: impl Future<Output = T>) -> T {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let (mut work, waker) = (std::pin::pin!(work), Waker::from(Arc::new(Unpark(std::thread::current()))));
    loop {
        match work.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => return result,
            Poll::Pending => std::thread::park(),
        }
    }
}

async fn use_every_call() {
    for (fixture, options) in [
        (Fixture::flakes(1), patient()),
        (Fixture::tickets(), patient()),
        (Fixture::tickets(), patient().block(1)),
    ] {
        let generator = fixture.open_with(options);
        let mut ids = vec![generator.generate_async().await.unwrap(); 40_001];
        generator.fill_async(&mut ids[1..20_000]).await.unwrap();
        generator.fill(&mut ids[20_000..]).unwrap();
        assert!(ids.is_sorted_by(|a, b| a < b));
        generator.health().ready.unwrap();

        generator.close().unwrap();
        assert_eq!(generator.generate_async().await.unwrap_err().kind(), ErrorKind::Closed);
        assert_eq!(generator.health().ready.unwrap_err().kind(), ErrorKind::Closed);
    }
}

#[test]
fn every_call_works_inside_tokio() {
    on_tokio(use_every_call());
}

#[test]
fn every_call_works_without_a_runtime() {
    on_no_runtime(use_every_call());
}

#[test]
fn a_waiting_task_leaves_its_thread_free() {
    let fixture = Fixture::flakes(1);
    let holder = fixture.open();
    let (last, waiter) = (next(&holder), fixture.open());
    on_tokio(async {
        let call = tokio::spawn(async move { waiter.generate_async().await });
        tokio::task::yield_now().await;
        holder.close().unwrap();
        assert!(u64::from(call.await.unwrap().unwrap()) > last);
    });
}

#[test]
fn closing_ends_a_task_that_waits_for_a_long_tick() {
    let fixture =
        Fixture::new(kind("time:30,worker:1,sequence:1,tick=1h,epoch=2025-01-01"), PoolOptions::new());
    let generator = fixture.open_with(patient().wait(2 * HOUR));
    let mut batch = [generator.generate().unwrap(); 8];
    std::thread::scope(|scope| {
        let waits = generator.health().waits;
        let call = scope.spawn(|| on_no_runtime(generator.fill_async(&mut batch)));
        eventually(|| generator.health().waits > waits);
        generator.close().unwrap();
        assert_eq!(call.join().unwrap().unwrap_err().kind(), ErrorKind::Closed);
    });
}
