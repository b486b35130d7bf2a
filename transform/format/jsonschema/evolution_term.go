package jsonschema

import "math"

// term is one aspect of a schema. The registry takes a schema apart so that each piece says one
// thing: {"type": "string", "enum": […]} is all of a string and a list of values.
type term struct {
	rule  *rule
	form  form
	class class // of formKind and formKinds
}

type form uint8

const (
	formAnything form = iota
	formNothing
	formKind   // one kind of value, with the keywords for that kind
	formValues // enum or const
	formNot
	formCondition // if, then and else, which the registry does not look into

	// From here on, a form combines other terms.
	formAspects // a schema that says several of these things
	formAllOf
	formKinds // a list of types
	formAnyOf
	formOneOf
)

func (f form) isSum() bool { return f >= formKinds }

func (f form) keyword() string {
	switch {
	case f == formOneOf:
		return "oneOf"
	case f.isSum():
		return "anyOf"
	}
	return "allOf"
}

// termOf returns the one thing that a schema says, or else the whole of it.
func termOf(r *rule) term {
	seen := map[*rule]bool{}
	for r != nil && !seen[r] {
		if r.classes == 0 {
			return term{form: formNothing}
		}
		switch own := aspects(r); {
		case len(own)+len(r.refs) > 1:
			return term{rule: r, form: formAspects}
		case len(own) == 1:
			return own[0]
		case len(r.refs) == 0:
			return term{}
		}
		seen[r], r = true, r.refs[0]
	}
	return term{}
}

// aspects lists what a schema says, apart from its references.
func aspects(r *rule) []term {
	var terms []term
	switch classes := r.describedClasses(); len(kindsIn(classes)) {
	case 0:
	case 1:
		terms = append(terms, term{r, formKind, classes})
	default:
		terms = append(terms, term{r, formKinds, classes})
	}
	for f, has := range [...]bool{
		formValues: len(r.lists) > 0,
		formNot:    r.not != nil, formCondition: r.condition != nil,
		formAllOf: len(r.allOf) > 0, formAnyOf: len(r.anyOf) > 0, formOneOf: len(r.oneOf) > 0,
	} {
		if has {
			terms = append(terms, term{rule: r, form: form(f)})
		}
	}
	return terms
}

// describedClasses are the schema's types. If it names none, its keywords tell.
func (r *rule) describedClasses() class {
	unlimited := limits{max: math.MaxInt}
	switch {
	case r.classes != classAll:
		return r.classes
	case len(r.properties)+len(r.patterns)+len(r.dependencies) > 0 || r.additional != nil || r.unevaluated != nil || r.memberCount != unlimited:
		return classObject
	case r.items != nil || len(r.prefix) > 0 || r.contains != nil || r.size != unlimited || r.uniqueItems:
		return classArray
	case len(r.bounds) > 0 || r.multipleOf != nil:
		return classNumber
	case r.pattern != nil || r.length != unlimited:
		return classString
	}
	return 0
}

func kindsIn(classes class) []class {
	var kinds []class
	for _, kind := range []class{classNull, classBool, classNumber, classString, classArray, classObject} {
		if classes&kind != 0 {
			kinds = append(kinds, classes&kind)
		}
	}
	return kinds
}

func (t term) combines() bool { return t.form >= formAspects }

func (t term) parts() []term {
	switch t.form {
	case formAspects:
		return append(aspects(t.rule), distinctTerms(t.rule.refs)...)
	case formAllOf:
		return distinctTerms(t.rule.allOf)
	case formAnyOf:
		return distinctTerms(t.rule.anyOf)
	case formOneOf:
		return distinctTerms(t.rule.oneOf)
	default:
		var terms []term
		for _, kind := range kindsIn(t.class) {
			terms = append(terms, term{t.rule, formKind, kind})
		}
		return terms
	}
}

func distinctTerms(rules []*rule) []term {
	var terms []term
	seen := map[string]bool{}
	for _, r := range rules {
		if r.text != nil {
			text := string(r.text.appendCompact(nil))
			if seen[text] {
				continue
			}
			seen[text] = true
		}
		terms = append(terms, termOf(r))
	}
	return terms
}

// isLike reports whether two terms say the same sort of thing. Integers are numbers.
func (t term) isLike(other term) bool {
	if t.combines() || other.combines() {
		return t.combines() == other.combines()
	}
	return t.form == other.form && (t.class == other.class || t.class&other.class != 0) && t.isConst() == other.isConst()
}

func (t term) isConst() bool { return t.form == formValues && t.rule.text.get("enum") == nil }

func (t term) isConnectBytes() bool {
	return t.rule != nil && t.rule.text.get("connect.type").text() == "bytes"
}

// String says what the term allows.
func (t term) String() string {
	switch t.form {
	case formAnything:
		return "anything"
	case formNothing:
		return "nothing"
	case formKind, formKinds:
		return t.class.String()
	default:
		return "only what its " + t.name() + " allows"
	}
}

// name is how a message points at the term.
func (t term) name() string {
	switch {
	case t.isConst():
		return "`const`"
	case t.form == formValues:
		return "`enum`"
	case t.form == formNot:
		return "`not`"
	case t.form == formCondition:
		return "`if`"
	case t.form == formAspects:
		return "set of keywords"
	case t.form <= formKind || t.form == formKinds:
		return "branch for " + t.String()
	}
	return "`" + t.form.keyword() + "`"
}
