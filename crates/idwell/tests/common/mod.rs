//! Running a test's steps in a forked child.
#![allow(unsafe_code)]

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What `work` returns in a forked child. A child that hangs is ended by its alarm.
pub fn in_child(work: impl FnOnce() -> String) -> String {
    let (mut reader, mut writer) = UnixStream::pair().unwrap();
    // SAFETY: the child leaves by `_exit`, and never returns into the test harness.
    let pid = unsafe { libc::fork() };
    assert!(pid >= 0);
    if pid == 0 {
        // SAFETY: neither call takes a pointer.
        unsafe {
            libc::alarm(60);
            let sent = catch_unwind(AssertUnwindSafe(|| writer.write_all(work().as_bytes()).unwrap()));
            libc::_exit(sent.is_err().into());
        }
    }
    drop(writer);
    let (mut text, mut status) = (String::new(), 0);
    reader.read_to_string(&mut text).unwrap();
    // SAFETY: `status` outlives the call.
    assert_eq!((unsafe { libc::waitpid(pid, &mut status, 0) }, status), (pid, 0));
    text
}
