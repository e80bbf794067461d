//! Public IDs, beside Sqids, which shuffles an alphabet and does not encrypt.

use std::hint::black_box;

use idwell::Kind;
use idwell::public::{SameShape, Secrets, Tokens};
use idwell_bench::{Round, ns_each, race};
use sqids::Sqids;

use crate::{compare, comparison};

/// Many short rounds, so that most end before the scheduler steps in.
const ROUNDS: usize = 501;
const SAMPLES: u64 = 32;

/// A round that puts each of `inputs` through `work`.
fn over<'a, I, T>(inputs: &'a [I], work: impl Fn(&I) -> T + 'a) -> Round<'a> {
    Box::new(move || {
        ns_each(1, || black_box(inputs).iter().for_each(|input| _ = black_box(work(input))))
            / inputs.len() as f64
    })
}

pub fn run() {
    comparison("Public IDs");
    let secrets = Secrets::generate();
    let tokens = Tokens::new(&secrets, "ord").unwrap();
    let shape = SameShape::new(&secrets, "ord", &Kind::Snowflake).unwrap();
    let usual = Sqids::default();
    let bare = Sqids::builder().blocklist(Default::default()).build().unwrap();

    for (name, first, step) in
        [("a Snowflake", 1_759_288_472_991_170_630, 4_194_311), ("a ticket", 100_000, 1)]
    {
        let ids: Vec<u64> = (0..SAMPLES).map(|place| first + place * step).collect();
        let [token, same, with_list, without] = race(
            ROUNDS,
            [
                over(&ids, |&id| tokens.hide(id).unwrap()),
                over(&ids, |&id| shape.hide(id).unwrap()),
                over(&ids, |&id| usual.encode(&[id]).unwrap()),
                over(&ids, |&id| bare.encode(&[id]).unwrap()),
            ],
        );
        compare(&format!("Hide {name} as a token"), token, "`sqids`", with_list, None);
        compare(&format!("Hide {name} as a token"), token, "`sqids`, no blocklist", without, None);
        compare(&format!("Hide {name} in its shape"), same, "`sqids`, no blocklist", without, None);

        let ours: Vec<_> = ids.iter().map(|&id| tokens.hide(id).unwrap()).collect();
        let theirs: Vec<_> = ids.iter().map(|&id| bare.encode(&[id]).unwrap()).collect();
        // Many texts decode to one number, so Sqids must encode it again to accept only one of them.
        let [token, decoded, checked] = race(
            ROUNDS,
            [
                over(&ours, |token| tokens.reveal(token).unwrap()),
                over(&theirs, |text| bare.decode(text)),
                over(&theirs, |text| assert_eq!(bare.encode(&bare.decode(text)).unwrap(), *text)),
            ],
        );
        let work = format!("Reveal {name}'s token");
        compare(&work, token, "`sqids`, unchecked", decoded, None);
        compare(&work, token, "`sqids`, no blocklist, encoded again to check", checked, None);
    }
}
