//! Makes one error of a forgotten derive or attribute, where rustc would give many or name a sibling.
//!
//! Only the source file shows what is *not* marked, so that is read. Nothing here guards anything: what
//! the file leaves in doubt is left to rustc.

mod derives;
mod methods;
mod outline;

pub use derives::{check_fields, check_item, is_affected};
pub use methods::siblings_of_unmarked;
