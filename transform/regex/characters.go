package regex

import "unicode/utf8"

// noCharacter lies beyond either end of a text.
const noCharacter rune = -1

// characterAt returns the character that starts at a position, and its width.
func characterAt(text []byte, at int) (rune, int) {
	if at >= len(text) {
		return noCharacter, 0
	}
	if b := text[at]; b < utf8.RuneSelf {
		return rune(b), 1
	}
	return utf8.DecodeRune(text[at:])
}

// characterBefore returns the character that ends at a position, and its width.
func characterBefore(text []byte, at int) (rune, int) {
	if at == 0 {
		return noCharacter, 0
	}
	return utf8.DecodeLastRune(text[:at])
}

// asciiSet holds a class's answers for the characters that most text is made of.
type asciiSet [2]uint64

func newASCIISet(has func(rune) bool) asciiSet {
	var set asciiSet
	for c := range rune(utf8.RuneSelf) {
		if has(c) {
			set[c>>6] |= 1 << (c & 63)
		}
	}
	return set
}

func (s *asciiSet) has(c rune) bool { return s[c>>6&1]&(1<<(c&63)) != 0 }
