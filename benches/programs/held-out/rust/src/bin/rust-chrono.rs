use chrono::{DateTime, Datelike, FixedOffset, Months, TimeDelta};

const FORMAT: &str = "%a %e %b %Y %H:%M:%S %z";

fn main() {
    let (mut sum, mut time) = (0u64, DateTime::from_timestamp(0, 0).unwrap());
    for i in 0..200_000i64 {
        time += TimeDelta::seconds(i * 37 % 86_400);
        let local = time.with_timezone(&FixedOffset::east_opt((i % 12 * 3600) as i32).unwrap());
        let parsed = DateTime::parse_from_str(&local.format(FORMAT).to_string(), FORMAT).unwrap();
        let again = DateTime::parse_from_rfc3339(&parsed.to_rfc3339()).unwrap();
        sum += again.iso_week().week() as u64 + (again + Months::new(5)).ordinal() as u64;
    }
    println!("{sum}");
}
