//! The values of `counters.measure`.

/// Watts or joules, of the domain in `label`.
pub(crate) const POWER: &str = "power";
pub(crate) const TEMPERATURE: &str = "temperature";
/// The percentage of the time in the state in `label`, as the hardware reached it.
pub(crate) const IDLE: &str = "idle";
/// The same, as the operating system asked for it.
pub(crate) const OS_IDLE: &str = "os_idle";
/// The percentage of the time at the MHz in `label`.
pub(crate) const FREQUENCY: &str = "frequency";
/// A number of wakeups, for the cause in `label`.
pub(crate) const WAKEUPS: &str = "wakeups";

/// The `charge`, `capacity`, `current` or `voltage` in `label`.
pub(crate) const BATTERY: &str = "battery";

/// Of the units of `POWER`, those of an amount.
pub(crate) fn is_energy(unit: &str) -> bool {
    unit.contains(['J', 'j']) || unit.ends_with(['h', 'H'])
}

/// `queries/sql/power/_power_pieces.sql` scales these units.
pub(crate) fn of_unit(unit: &str) -> Option<&'static str> {
    match unit.to_lowercase().as_str() {
        "w" | "watt" | "watts" | "mw" | "uw" | "µw" | "kw" => Some(POWER),
        "j" | "joule" | "joules" | "mj" | "uj" | "µj" | "kj" | "wh" | "mwh" | "kwh" => Some(POWER),
        "°c" | "oc" | "degc" | "c" => Some(TEMPERATURE),
        _ => None,
    }
}
