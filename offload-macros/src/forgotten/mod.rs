//! Makes one error of a forgotten derive or attribute, where rustc would give many.
//!
//! Only the source file shows what is *not* marked, so that is read. Nothing here guards anything: what
//! the file leaves in doubt is left to rustc.

mod derives;
mod glance;
mod library_names;
mod methods;
mod outline;
mod rewording;
pub mod suspect;

pub use derives::{check_captures, check_fields, check_item, is_affected, note_refused};
pub use glance::{marked_texts, mentions};
pub use library_names::{check_library_name, is_of_std};
pub use methods::siblings_of_unmarked;
pub use rewording::reword_errors;
