//! `Arrays.sort` of primitives, which has a stand-in for short arrays.

use super::{Library, Member, MethodId, Program, Unresolved, names};

/// What a call runs in place of the method that it names, if anything. The stand-in itself calls the JDK's.
pub fn sort_stand_in(
    program: &mut dyn Program,
    from: MethodId,
    callee: &Member,
) -> Result<Option<MethodId>, Unresolved> {
    if callee.class != "java/util/Arrays" || callee.name != names::SORT || program.method(from).0.class == names::SORTS
    {
        return Ok(None);
    }
    program.library_method(Library::Sorts, &callee.name, &callee.descriptor)
}
