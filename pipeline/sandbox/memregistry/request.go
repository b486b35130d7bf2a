package memregistry

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// latest stands for the newest live version.
const latest = -1

type contextKey struct{}

// request is an HTTP request whose body has been read.
type request struct {
	*http.Request
	query url.Values
	body  []byte
	// context is the one that the URL names, or else the default one.
	context string
}

func readRequest(w http.ResponseWriter, req *http.Request) (request, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxBody))
	if err != nil {
		return request{}, refuse(schemaTooLarge, "The request is cut short, or larger than %d MiB", maxBody>>20)
	}
	return request{Request: req, query: req.URL.Query(), body: body, context: req.Context().Value(contextKey{}).(string)}, nil
}

func (req request) decode(into any) error {
	if err := json.Unmarshal(req.body, into); err != nil {
		return refuse(http.StatusBadRequest, "The request is not the JSON that this path takes: %v", err)
	}
	return nil
}

func (req request) flag(name string) bool {
	return strings.EqualFold(req.query.Get(name), "true")
}

// subject is the subject in the path. Its name is empty if the path has none.
func (req request) subject() subject {
	return parseSubject(req.PathValue("subject"), req.context)
}

// version is the version in the path.
func (req request) version() (int, error) {
	text := req.PathValue("version")
	if strings.EqualFold(text, "latest") {
		return latest, nil
	}
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil || (number < 1 && number != latest) {
		return 0, refuse(invalidVersion, "The version '%s' is neither a positive number nor \"latest\"", text)
	}
	return int(number), nil
}

// unescape decodes a part of a path that the HTTP server has already found valid.
func unescape(escaped string) string {
	plain, _ := url.PathUnescape(escaped)
	return plain
}
