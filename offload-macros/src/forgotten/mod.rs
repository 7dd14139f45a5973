//! Makes one error of a forgotten derive or attribute, or of a typo, where rustc would give many.
//!
//! Only the source file shows what is *not* marked, so that is read. Nothing here guards anything: what
//! the file leaves in doubt is left to rustc.

mod calls;
mod derives;
mod functions;
mod headers;
mod host_types;
mod methods;
mod outline;

pub use calls::{Callee, check_call, check_line};
pub use derives::{check_captures, check_fields, check_item, is_affected};
pub use functions::{check_library_name, is_missing_from_module, may_be_of_library, mentions};
pub use headers::{Header, headers_of};
pub use host_types::{check_field, check_written_type};
pub use methods::siblings_of_unmarked;
