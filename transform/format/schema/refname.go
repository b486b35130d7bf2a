package schema

import (
	"net/url"
	"strings"
)

// referenceFile turns a reference's name, which may be a path or a URL, into one safe file name.
func referenceFile(name, extension string) string {
	return strings.TrimSuffix(url.QueryEscape(name), extension) + extension
}

// referenceName is the name of a reference that is known only by its file.
func referenceName(file, extension string) string {
	name, err := url.QueryUnescape(file)
	if err != nil {
		name = file
	}
	if strings.Contains(name, "/") {
		return name
	}
	return strings.TrimSuffix(name, extension)
}
