//! Reads the tables in which HotSpot describes its own C++ types for debuggers and profilers.

use std::ffi::{CStr, c_char};

use libloading::os::unix::Library;

pub struct VmStructs(Library);

/// # Safety
/// There must be a `T` at the address.
pub unsafe fn read<T: Copy>(address: usize) -> T {
    // SAFETY: the caller vouches for it.
    unsafe { (address as *const T).read_unaligned() }
}

/// # Safety
/// There must be a pointer at the address, which is null or leads to a C string.
unsafe fn is_text(address: usize, wanted: &str) -> bool {
    // SAFETY: the caller vouches for it.
    unsafe {
        read::<*const c_char>(address).as_ref().is_some_and(|text| CStr::from_ptr(text).to_bytes() == wanted.as_bytes())
    }
}

/// Each method gives `None` if the JVM does not describe what is asked for.
impl VmStructs {
    pub fn of_process() -> VmStructs {
        VmStructs(Library::this())
    }

    fn exported(&self, name: &str) -> Option<usize> {
        // SAFETY: each of HotSpot's symbols with this prefix is a word.
        unsafe { self.0.get::<*const usize>(format!("gHotSpotVM{name}").as_bytes()).ok().map(|symbol| **symbol) }
    }

    /// The address of a column in the row of a table that has these names in its first columns.
    fn cell(&self, table: &str, names: &[(&str, &str)], column: &str) -> Option<usize> {
        let offset = |column: &str| self.exported(&format!("{table}Entry{column}Offset"));
        let names = names.iter().map(|&(column, name)| Some((offset(column)?, name))).collect::<Option<Vec<_>>>()?;
        let rows =
            (self.exported(&format!("{table}s"))?..).step_by(self.exported(&format!("{table}EntryArrayStride"))?);
        // SAFETY: the columns hold names, and a row whose first is null ends the table.
        let row = unsafe {
            let mut rows = rows.take_while(|row| read::<usize>(row + names[0].0) != 0);
            rows.find(|row| names.iter().all(|&(offset, name)| is_text(row + offset, name)))?
        };
        Some(row + offset(column)?)
    }

    fn of_field(&self, class: &str, field: &str, column: &str) -> Option<usize> {
        // SAFETY: the two columns that are asked for are words.
        self.cell("Struct", &[("TypeName", class), ("FieldName", field)], column).map(|cell| unsafe { read(cell) })
    }

    /// # Safety
    /// The static field must be a `T`.
    pub unsafe fn value<T: Copy>(&self, class: &str, field: &str) -> Option<T> {
        // SAFETY: the caller vouches for its type.
        self.of_field(class, field, "Address").map(|address| unsafe { read(address) })
    }

    pub fn offset(&self, class: &str, field: &str) -> Option<usize> {
        self.of_field(class, field, "Offset")
    }

    pub fn constant(&self, name: &str) -> Option<i32> {
        // SAFETY: the column holds ints.
        self.cell("IntConstant", &[("Name", name)], "Value").map(|cell| unsafe { read(cell) })
    }

    pub fn jdk(&self) -> Option<i32> {
        // SAFETY: it is an int.
        unsafe { self.value("Abstract_VM_Version", "_vm_major_version") }
    }

    /// Of one of the JVM's `-XX:+` options.
    pub fn flag(&self, name: &str) -> Option<bool> {
        // SAFETY: such an option is a byte.
        self.option(name).map(|address| unsafe { read::<u8>(address) } != 0)
    }

    /// In bytes. Every object's address and size are multiples of it.
    pub fn alignment(&self) -> Option<usize> {
        // SAFETY: it is an int, or a long whose low half comes first.
        self.option("ObjectAlignmentInBytes").map(|address| unsafe { read::<u32>(address) } as usize)
    }

    /// The address of its value.
    fn option(&self, wanted: &str) -> Option<usize> {
        let [name, value] = [self.offset("JVMFlag", "_name")?, self.offset("JVMFlag", "_addr")?];
        // SAFETY: the flags are an array of so many, each with a name and the address of its value.
        unsafe {
            let size: usize = read(self.cell("Type", &[("TypeName", "JVMFlag")], "Size")?);
            let flags = (self.value::<usize>("JVMFlag", "flags")?..).step_by(size);
            let flag = flags.take(self.value("JVMFlag", "numFlags")?).find(|flag| is_text(flag + name, wanted))?;
            Some(read(flag + value))
        }
    }

    /// The base and the shift of a kind of compressed pointer. Before JDK 23 its fields have this prefix.
    pub fn compression(&self, class: &str, prefix: &str) -> Option<(u64, u32)> {
        // SAFETY: they are a pointer and an int.
        let with = |prefix: &str| unsafe {
            Some((self.value(class, &format!("{prefix}_base"))?, self.value(class, &format!("{prefix}_shift"))?))
        };
        with("").or_else(|| with(prefix))
    }

    /// Where a `Class` object keeps the address of the JVM's own record of the class.
    pub fn klass_offset(&self) -> Option<usize> {
        // SAFETY: it is an int.
        unsafe { self.value::<i32>("java_lang_Class", "_klass_offset") }.map(|offset| offset as usize)
    }

    /// The address of the JVM's record of its heap.
    pub fn heap(&self) -> Option<usize> {
        // SAFETY: it is a pointer.
        unsafe { self.value("Universe", "_collectedHeap") }
    }

    /// The addresses that the Java heap has reserved.
    pub fn heap_bounds(&self) -> Option<std::ops::Range<usize>> {
        let offset = |class, field| self.offset(class, field);
        // SAFETY: the heap lasts as long as the JVM, and its region is a pointer and a count of words.
        unsafe {
            let region = self.heap()? + offset("CollectedHeap", "_reserved")?;
            let start: usize = read(region + offset("MemRegion", "_start")?);
            Some(start..start + 8 * read::<usize>(region + offset("MemRegion", "_word_size")?))
        }
    }
}
