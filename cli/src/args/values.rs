//! Reads the values of options.

use std::time::Duration;

use tracelake_schema::time::{parse_duration, parse_scaled};

pub fn parse_percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .trim()
        .parse()
        .ok()
        .filter(|percent| (0.0..=100.0).contains(percent))
        .ok_or("give a number from 0 to 100")
}

pub fn parse_frame_rate(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0).ok_or("write a number above 0")
}

pub fn parse_length(text: &str) -> Result<i64, String> {
    let length = parse_duration(text).map_err(|bad| bad.to_string())?;
    if length < 0 { Err("it must not be negative".to_owned()) } else { Ok(length) }
}

pub fn parse_rate(text: &str) -> Result<u64, &'static str> {
    let lower = text.trim().to_lowercase();
    let units = [("ghz", 9), ("mhz", 6), ("khz", 3), ("hz", 0), ("", 0)];
    let rate = units.iter().find_map(|(unit, scale)| parse_scaled(lower.strip_suffix(unit)?.trim().as_bytes(), *scale));
    rate.and_then(|rate| u64::try_from(rate).ok())
        .filter(|&rate| rate > 0)
        .ok_or("give ticks per second, as in 10000000 or 2.4GHz")
}

pub fn parse_span(text: &str) -> Result<Duration, String> {
    parse_length(text).map(|ns| Duration::from_nanos(ns as u64))
}

/// In bytes. A bare number is megabytes.
pub fn parse_size(text: &str) -> Result<usize, &'static str> {
    let lower = text.trim().to_lowercase();
    let bare = lower.trim_end_matches('b').trim_end_matches('i');
    let size = [("k", 10), ("m", 20), ("g", 30), ("t", 40), ("", 20)]
        .iter()
        .find_map(|(unit, shift)| Some(bare.strip_suffix(unit)?.trim().parse::<f64>().ok()? * (1u64 << shift) as f64));
    size.filter(|size| *size >= 1e6)
        .map(|size| size as usize)
        .ok_or("give a size of a megabyte or more, as in 500MB or 2GB")
}

/// The key becomes the name of a column.
pub fn parse_label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("write KEY=VALUE")?;
    let key = key.trim().to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "_");
    Ok((key, value.trim().to_owned()))
}
