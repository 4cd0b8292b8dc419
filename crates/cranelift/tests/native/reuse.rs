//! A cache of machine code spares the functions that have not changed, and changes no byte of the object file.

use std::collections::HashMap;
use std::sync::Mutex;

use midge_cranelift::{CodeCache, Compiled, Processor, object_file};
use midge_generator::{Choices, Features, generate};

#[derive(Default)]
struct Cache {
    earlier: HashMap<Vec<u8>, Vec<u8>>,
    made: Mutex<Vec<(Vec<u8>, Vec<u8>)>>,
}

impl CodeCache for Cache {
    fn get(&self, input: &[u8]) -> Option<&[u8]> {
        self.earlier.get(input).map(Vec::as_slice)
    }

    fn put(&self, input: &[u8], code: Vec<u8>) {
        self.made.lock().unwrap().push((input.into(), code));
    }
}

impl Cache {
    /// Compiles `text`, and gives the number of functions that were not found.
    fn misses(&mut self, text: &str) -> usize {
        let module = crate::read(text);
        let compiled = Compiled::with_cache(&module, Processor::Portable, |_| true, Some(self)).unwrap();
        assert!(
            compiled.object_file(&module).unwrap() == object_file(&module, Processor::Portable).unwrap(),
            "{text}"
        );
        let made = std::mem::take(self.made.get_mut().unwrap());
        made.into_iter().map(|(input, code)| self.earlier.insert(input, code)).count()
    }
}

#[test]
fn only_an_edited_function_is_compiled_again() {
    let module = |number: u32, callee: &str| {
        format!(
            "declare void @{callee}()
             define i32 @edited(i32 %x) {{ %sum = add i32 %x, {number} ret i32 %sum }}
             define i32 @caller() {{ call void @{callee}() ret i32 0 }}"
        )
    };
    let mut cache = Cache::default();
    let misses = [(1, "a"), (1, "a"), (2, "a"), (2, "b")]
        .map(|(number, callee)| cache.misses(&module(number, callee)));
    assert_eq!(misses, [2, 0, 1, 0]);
}

#[test]
fn generated_modules_come_whole_from_the_cache() {
    let mut cache = Cache::default();
    for seed in 0..10 {
        let text = generate(&mut Choices::from_seed(seed), Features::all()).text;
        assert!(cache.misses(&text) > 0 && cache.misses(&text) == 0, "seed {seed}");
    }
}
