package memregistry

import (
	"encoding/json"
	"slices"

	"github.com/google/uuid"
)

// entity is a schema as requests and answers hold it.
type entity struct {
	Subject    string      `json:"subject,omitempty"`
	Version    int         `json:"version,omitempty"`
	ID         int         `json:"id,omitempty"`
	GUID       string      `json:"guid,omitempty"`
	Type       string      `json:"schemaType,omitempty"`
	References []reference `json:"references,omitempty"`
	contract
	Schema  string `json:"schema"`
	Deleted bool   `json:"deleted,omitempty"`
}

type reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// content is all that an id stands for. Within a context, equal contents have one id.
type content struct {
	*document
	contract
}

// guid is the same for equal contents, in every context.
func (c content) guid() string {
	// Strings, and lists and maps of them, always encode.
	identity, _ := json.Marshal([]any{c.identity, c.references, c.contract})
	return uuid.NewMD5(uuid.Nil, identity).String()
}

// version is one version of a subject.
type version struct {
	content
	subject subject
	number  int
	id      int
	guid    string
	deleted bool // softly
}

// entity is the version as an answer, in the formats that the request asks for.
func (v *version) entity(req request) (entity, error) {
	e := entity{
		Subject: v.subject.String(), Version: v.number, ID: v.id, GUID: v.guid, Deleted: v.deleted,
		Type: v.schemaType, References: slices.Clone(v.references), contract: v.contract, Schema: v.text,
	}
	if req.query.Get("referenceFormat") == "qualified" {
		for i, ref := range e.References {
			e.References[i].Subject = parseSubject(ref.Subject, v.subject.context).String()
		}
	}
	var err error
	if v.schemaType == typeProtobuf && req.query.Get("format") == "serialized" {
		e.Schema, err = v.serialized()
	}
	return e, err
}

// versions lists a subject's versions, oldest first.
func (r *Registry) versions(s subject, withDeleted bool) []*version {
	return slices.DeleteFunc(slices.Clone(r.subjects[s]), func(v *version) bool { return v.deleted && !withDeleted })
}

// version returns one version of a subject, or nil. The latest is never a deleted one.
func (r *Registry) version(s subject, number int, withDeleted bool) *version {
	for _, v := range slices.Backward(r.subjects[s]) {
		if (number == latest && !v.deleted) || (number == v.number && (withDeleted || !v.deleted)) {
			return v
		}
	}
	return nil
}

// inContext lists the versions in a context that pass a test, deleted or not, by subject and number.
func (r *Registry) inContext(context string, test func(*version) bool) []*version {
	var found []*version
	for _, versions := range r.subjects {
		for _, v := range versions {
			if (context == anyContext || context == v.subject.context) && test(v) {
				found = append(found, v)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *version) int { return a.subject.compare(b.subject) })
	return found
}
