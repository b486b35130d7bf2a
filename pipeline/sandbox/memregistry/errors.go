package memregistry

import "fmt"

// Confluent's error codes. The first three digits are the HTTP status.
const (
	subjectNotFound       = 40401
	versionNotFound       = 40402
	schemaNotFound        = 40403
	subjectSoftDeleted    = 40404
	subjectNotSoftDeleted = 40405
	versionSoftDeleted    = 40406
	versionNotSoftDeleted = 40407
	configNotFound        = 40408
	modeNotFound          = 40409
	keyNotFound           = 40470
	incompatibleSchema    = 40901
	keyExists             = 40971
	invalidSchema         = 42201
	invalidVersion        = 42202
	invalidLevel          = 42203
	invalidMode           = 42204
	notPermitted          = 42205
	referenceExists       = 42206
	invalidSubject        = 42208
	schemaTooLarge        = 42209
	invalidRuleSet        = 42210
	invalidKey            = 42271
)

// refusal is the body of an answer that is no success.
type refusal struct {
	// Code is one of Confluent's, or a bare HTTP status.
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func refuse(code int, format string, args ...any) error {
	return &refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *refusal) Error() string { return e.Message }

func (e *refusal) status() int {
	if e.Code < 1000 {
		return e.Code
	}
	return e.Code / 100
}

func noSubject(s subject) error {
	return refuse(subjectNotFound, "Subject '%s' not found.", s)
}

func noVersion(number int) error {
	return refuse(versionNotFound, "Version %d not found.", number)
}
