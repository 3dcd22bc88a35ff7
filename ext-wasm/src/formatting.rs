//! Format Document and Format Selection. The logic is in the `formatting` crate, which the
//! sidecar shares.

#[cfg(target_arch = "wasm32")]
pub(crate) mod editor;

/// Turns byte offsets, in rising order, into lines and UTF-16 columns.
pub(crate) struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    position: (u32, u32),
}

impl<'a> Cursor<'a> {
    /// VS Code's lines end in LF or CRLF.
    pub(crate) fn new(text: &'a str) -> Cursor<'a> {
        Cursor { text, offset: 0, position: (0, 0) }
    }

    pub(crate) fn advance_to(&mut self, offset: usize) -> (u32, u32) {
        for character in self.text[self.offset..offset].chars() {
            let (line, column) = self.position;
            self.position = match character {
                '\n' => (line + 1, 0),
                _ => (line, column + character.len_utf16() as u32),
            };
        }
        self.offset = offset;
        self.position
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units() {
        let text = "é😀=1;\r\n  b";
        let mut cursor = Cursor::new(text);
        let positions = ['=', '\r', 'b'].map(|it| cursor.advance_to(text.find(it).unwrap()));
        assert_eq!(positions, [(0, 3), (0, 6), (1, 2)]);
    }
}
