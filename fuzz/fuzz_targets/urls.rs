//! A store's URL is parsed or refused, and nothing that is shown depends on its password. Nothing connects.
#![no_main]

use idwell_fuzz::{accepted, check_message};
use idwell_pool::fuzzing::store_name;

libfuzzer_sys::fuzz_target!(|text: &str| {
    shown(text);

    // An input is also read as USER|PASSWORD|REST.
    let [user, password, rest] = text.splitn(3, '|').collect::<Vec<_>>()[..] else { return };
    // Letters could pass for a host, and digits for a port.
    for marks in [["QQ", "WW"], ["222", "333"]] {
        // With a mark beside each character, any piece of one password differs from that piece of the other.
        let passwords = marks.map(|mark| password.replace("", mark));
        let check = |url: &dyn Fn(&String) -> String| {
            let [one, other] = passwords.each_ref().map(|password| shown(&url(password)));
            assert_eq!(one, other, "{:?}", url(&passwords[0]));
        };
        for scheme in ["postgres", "mysql", "etcd", "etcds", "redis"] {
            check(&|password| format!("{scheme}://{user}:{password}@{rest}"));
            let joint = if rest.contains('?') { '&' } else { '?' };
            check(&|password| format!("{scheme}://{rest}{joint}password={password}"));
        }
    }
});

fn shown(url: &str) -> String {
    let outcome = store_name(url);
    let text = outcome.clone().unwrap_or_else(|error| format!("{error:#}"));
    accepted(outcome).as_deref().map(check_message);
    text
}
