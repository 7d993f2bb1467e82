//! The library's C header.

use std::fmt::Write;

use cyclesmith_lang::kernel::Length;

use super::Parts;
use crate::output::call::EntryPoint;

/// The words of C and C++ that a kernel may have as names.
const KEYWORDS: &str = "alignas alignof and asm auto bitand bitor bool case catch char class compl concept \
    consteval constexpr constinit decltype default delete do double enum errno explicit export extern float friend goto \
    inline int linux long mutable namespace new noexcept not nullptr operator or private protected public register \
    requires restrict short signed size_t sizeof static struct switch template this throw try typedef typeid \
    typename typeof uint8_t union unix unsigned using virtual void volatile xor";

pub(super) fn write(parts: &Parts<'_>) -> String {
    let Parts {
        compiled,
        prefix,
        alignment,
        ..
    } = *parts;
    let buffers = match alignment {
        1 => "A buffer may have any address".into(),
        bytes => format!("A buffer's address must be a multiple of {bytes}"),
    };
    let mut text = format!(
        "/* {title}

   Call {prefix}_context_init first. Each entry point continues from the last one that was
   called on that context. Calls on different contexts may interrupt one another.

   An entry point returns -1, and does nothing, if a length or an address is not allowed. It
   returns 0 if it ran, which does not say that anything is authentic: a tag or a verdict is an
   output, for the caller to check.

   {buffers}. An output must not overlap another buffer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern \"C\" {{
#endif

/* The state, the tables and the working space. It holds no pointer, and so may be copied. */
typedef struct __attribute__((aligned({data_alignment}))) {{
    uint8_t bytes[{bytes}];
}} {prefix}_context;

void {prefix}_context_init({prefix}_context *context);

/* Erases the keys, and all that was computed from them. */
void {prefix}_context_wipe({prefix}_context *context);
",
        title = parts.title(),
        data_alignment = compiled.data_alignment,
        bytes = parts.context_bytes(),
    );
    for entry in &compiled.entries {
        text += &declaration(prefix, entry);
    }
    text + "\n#ifdef __cplusplus\n}\n#endif\n"
}

fn declaration(prefix: &str, entry: &EntryPoint) -> String {
    let mut taken: Vec<String> = KEYWORDS
        .split(' ')
        .chain(["context"])
        .map(String::from)
        .collect();
    let mut unique = |mut name: String| {
        while taken.contains(&name) {
            name.push('_');
        }
        taken.push(name.clone());
        name
    };
    let (mut parameters, mut notes, mut lengths) =
        (String::new(), Vec::new(), Vec::<String>::new());
    for parameter in &entry.parameters {
        let (name, qualifier) = (
            unique(parameter.name.clone()),
            if parameter.output { "" } else { "const " },
        );
        let length = match parameter.length {
            Length::Fixed(bytes @ 1..) => {
                let _ = write!(parameters, ", {qualifier}uint8_t {name}[{bytes}]");
                lengths.push(bytes.to_string());
                continue;
            }
            Length::Fixed(_) => "0".into(),
            Length::SameAs(other) => lengths[other].clone(),
            Length::Range { .. } => unique(format!("{}_length", parameter.name)),
        };
        let _ = write!(parameters, ", {qualifier}uint8_t *{name}");
        if let allowed @ Length::Range { .. } = parameter.length {
            let _ = write!(parameters, ", size_t {length}");
            notes.push(format!("`{name}` takes {allowed}."));
        } else {
            notes.push(format!("`{name}` has {length} bytes."));
        }
        lengths.push(length);
    }
    let notes = if notes.is_empty() {
        String::new()
    } else {
        format!("/* {} */\n", notes.join(" "))
    };
    format!(
        "\n{notes}int {prefix}_{}({prefix}_context *context{parameters});\n",
        entry.name
    )
}
