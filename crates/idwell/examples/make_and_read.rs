//! Makes an ID of each of three kinds, and reads them back. Arguments are read too.

fn main() {
    let made =
        [idwell::uuid::v7().to_string(), idwell::uuid::v4().to_string(), idwell::uuid::v6().to_string()];

    for text in made.into_iter().chain(std::env::args().skip(1)) {
        let readings = idwell::inspect(&text);
        if readings.is_empty() {
            println!("{text}  no known ID");
        }
        // An integer may be plausible in several layouts.
        for reading in readings {
            println!("{text}  {}  {}", reading.kind(), reading.time_text().as_deref().unwrap_or("no time"));
        }
    }
}
