//! `after_restore` acts on the whole process, so it has a test binary to itself.

use idwell::{ErrorKind, Layout, ObjectId, Snowflakes, uuid};

#[test]
fn a_restore_redraws_process_values_and_closes_stated_nodes() {
    let node = || uuid::v6().as_bytes()[10..].to_vec();
    let random = || ObjectId::generate().to_bytes()[4..9].to_vec();
    let open = |worker| Snowflakes::new(&Layout::JS53, &[("worker", worker)]);
    let (before, v7, flakes) = ((node(), random()), uuid::v7(), open(1).unwrap());
    assert_eq!((node(), random()), before);

    idwell::after_restore();

    assert_ne!(node(), before.0);
    assert_ne!(random(), before.1);
    assert!(uuid::v7() > v7);
    assert_eq!(flakes.generate().unwrap_err().kind(), ErrorKind::Closed);
    assert!(open(2).unwrap().generate().is_ok());
}
