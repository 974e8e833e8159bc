//! Where a launch's view arrays lie in memory, and whether the kernel's code suits that; see [`ViewArray`].
//!
//! Code for arrays takes for granted that elements are aligned, that arrays of different kinds never overlap, and, on a
//! device that copies, that two handles never do. Only stores can make an overlap show.

use std::ops::Range;

use super::Unfit;
use super::handles::{Handles, Origin, Page};
use super::loans::Loans;
use crate::bytecode::{Caution, Form, PAGE_BITS, ViewArray, ViewKey};
use crate::jvm::JavaValue;

/// A larger view is taken for one that was given its size for want of the true one. Lanes read ahead within the bounds,
/// which there might be past the memory.
const MAX_VIEW_BYTES: u64 = 1 << 42;
const MAX_LENGTH: u64 = i32::MAX as u64;
/// Narrow elements are gathered as the aligned words that hold them.
const GATHERED_BYTES: u64 = 4;
/// A region starts at a multiple of this, which suits every kind and stays within its first view's page.
const REGION_ALIGNMENT: u64 = 8;

/// A view array that has elements in this launch.
struct Placed<'a> {
    array: &'a ViewArray,
    address: u64,
    /// Of the whole view.
    bytes: u64,
    /// It is known only once the view is leased.
    may_be_mapped: bool,
}

impl<'a> Placed<'a> {
    fn all(arrays: &'a [ViewArray], inputs: &[JavaValue]) -> impl Iterator<Item = Placed<'a>> {
        let place = |array: &'a ViewArray| {
            let [address, extent] =
                [array.view.address, array.view.extent].map(|it| inputs[it as usize].number().bits());
            Placed { array, address, bytes: extent * array.view.scale as u64, may_be_mapped: false }
        };
        arrays.iter().map(place).filter(|placed| placed.length() > 0)
    }

    fn unit(&self) -> u64 {
        self.array.kind.bytes() as u64
    }

    /// Of what the kernel can reach.
    fn length(&self) -> u64 {
        let all = self.bytes / self.unit();
        if self.array.has_long_indices { all } else { all.min(MAX_LENGTH) }
    }

    fn memory(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.length() * self.unit())
    }

    /// What the view array needs, whatever other view arrays there are.
    fn caution(&self, inputs: &[JavaValue]) -> Option<Caution> {
        let (array, unit) = (self.array, self.unit());
        let is_multiple = |&(input, of): &(u32, u64)| inputs[input as usize].number().bits().is_multiple_of(of);
        Some(if !self.address.is_multiple_of(unit) {
            Caution::with_grain(1 << self.address.trailing_zeros())
        } else if !array.multiples.iter().all(is_multiple) {
            Caution::with_grain(unit as usize / 2)
        } else if array.must_be_small && self.bytes > MAX_LENGTH {
            Caution { is_large: true, ..Caution::default() }
        } else if array.form == Form::Own && !self.address.is_multiple_of(GATHERED_BYTES) {
            Caution::with_form(Form::Shared)
        } else {
            return None;
        })
    }
}

/// View arrays that must have one handle.
struct Region<'a> {
    members: Vec<Placed<'a>>,
    memory: Range<u64>,
}

impl<'a> Region<'a> {
    fn all(mut placed: Vec<Placed<'a>>) -> Vec<Region<'a>> {
        placed.sort_by_key(|each| each.address);
        let alone = |placed: Placed<'a>| Region { memory: placed.memory(), members: vec![placed] };
        let mut joined: Vec<Region> = Vec::new();
        for next in placed {
            match joined.last_mut().filter(|last| next.address < last.memory.end) {
                Some(last) => {
                    last.memory.end = last.memory.end.max(next.memory().end);
                    last.members.push(next);
                }
                None => joined.push(alone(next)),
            }
        }
        let (mut regions, only_read): (Vec<_>, Vec<_>) = joined.into_iter().partition(Region::is_written);
        regions.extend(only_read.into_iter().flat_map(|region| region.members).map(alone));
        regions
    }

    fn is_written(&self) -> bool {
        self.members.iter().any(|member| member.array.is_written)
    }

    /// The address of the handle's first element, and how many there are. The members must agree in kind and form.
    fn elements(&self) -> (u64, u64) {
        let first = &self.members[0];
        let padding = if first.array.form == Form::Own { 0 } else { self.memory.start % REGION_ALIGNMENT };
        (self.memory.start - padding, (self.memory.end - self.memory.start + padding) / first.unit())
    }

    /// What all its members need.
    fn caution(&self) -> Option<Caution> {
        let arrays = || self.members.iter().map(|member| member.array);
        if arrays().any(|array| array.kind != self.members[0].array.kind) {
            return arrays().map(|array| array.kind.bytes()).min().map(Caution::with_grain);
        }
        let is_one_view = self.members.iter().all(|member| member.memory() == self.memory);
        let least = match () {
            () if self.elements().1 > MAX_LENGTH => Form::Paged,
            () if is_one_view => Form::Own,
            () => Form::Shared,
        };
        let form = arrays().map(|array| array.form).fold(least, Form::max);
        arrays().any(|array| array.form != form).then(|| Caution::with_form(form))
    }
}

/// What another translation must heed to suit these inputs. It is nothing if this one does.
pub fn cautions(arrays: &[ViewArray], inputs: &[JavaValue]) -> Vec<(ViewKey, Caution)> {
    if arrays.is_empty() {
        return Vec::new();
    }
    let placed: Vec<Placed> = Placed::all(arrays, inputs).collect();
    let own = placed.iter().filter_map(|each| Some((each.array.view.key, each.caution(inputs)?)));
    let mut cautions: Vec<_> = own.collect();
    for region in Region::all(placed) {
        if let Some(caution) = region.caution() {
            cautions.extend(region.members.iter().map(|member| (member.array.view.key, caution)));
        }
    }
    cautions
}

/// Gives the view arrays their handles, and sets their inputs among `words`. The inputs must call for no [`cautions`].
///
/// Without `loans` the memory is not borrowed, and must not be touched. A view that is closed, is confined to another
/// thread or is of a file that has faulted keeps the null handle and a length of 0. So an item that uses it deopts, and
/// the JVM throws.
pub fn bind<'e>(
    arrays: &[ViewArray],
    inputs: &[JavaValue<'e>],
    mut loans: Option<&mut Loans<'e>>,
    handles: &mut Handles<'e>,
    words: &mut [u64],
) -> Result<(), Unfit<'e>> {
    if arrays.is_empty() {
        return Ok(());
    }
    let view_of = |placed: &Placed| inputs[placed.array.view.object as usize].object().expect("null has no elements");
    let (env, mut usable) = (handles.env, Vec::new());
    for placed in Placed::all(arrays, inputs) {
        if placed.bytes > MAX_VIEW_BYTES {
            let excess = format!("it uses a segment of {} bytes, past the limit of {MAX_VIEW_BYTES}", placed.bytes);
            return Err(Unfit::TooLarge(excess));
        }
        let leased = loans.as_mut().map_or(Ok(Some(false)), |loans| loans.lease(env, view_of(&placed)))?;
        usable.extend(leased.map(|may_be_mapped| Placed { may_be_mapped, ..placed }));
    }
    for region in Region::all(usable) {
        let (first, (address, length)) = (&region.members[0], region.elements());
        let (unit, is_paged) = (first.unit(), first.array.form == Form::Paged);
        let Range { start, end } = region.memory;
        let may_be_mapped = region.members.iter().any(|member| member.may_be_mapped);
        let place = |loans: &mut &mut Loans<'e>| {
            loans.place(env, view_of(first), start as usize..end as usize, may_be_mapped, region.is_written())
        };
        let Some(lent) = loans.as_mut().map_or(Ok(Some(start as usize)), place)? else { continue };
        let (is_file, lent, first_byte) = (lent as u64 != start, lent as u64 - (start - address), start);
        let page_length = if is_paged { 1 << PAGE_BITS } else { length };
        let add_page = |start: u64| {
            let (from, length) = (address + start * unit, page_length.min(length - start));
            let memory = from.max(first_byte) as usize..(from + length * unit) as usize;
            let page = Page {
                origin: Origin { padding: memory.start - from as usize, memory, is_file },
                address: (lent + start * unit) as usize,
                length: length as i32,
                is_read: region.members.iter().any(|member| member.array.is_read),
                is_written: region.is_written(),
                is_row: is_paged,
            };
            handles.add_page(view_of(first).clone(), first.array.kind, page)
        };
        let pages: Vec<u64> = (0..length).step_by(page_length as usize).map(add_page).collect();
        for member in &region.members {
            words[member.array.handle as usize] = pages[0];
            if let Some([start, length]) = member.array.bounds {
                (words[start as usize], words[length as usize]) = ((member.address - address) / unit, member.length());
            }
        }
    }
    Ok(())
}
