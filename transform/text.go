package transform

import "github.com/migrate/migrate/transform/format/textfile"

// ReadText returns the text of a file that a person wrote, read as plans and schemas are:
// UTF-8 or, with a byte order mark, UTF-16, and 16 MiB at most.
func ReadText(path string) (string, error) { return textfile.Read(path) }
