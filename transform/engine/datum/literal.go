package datum

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/plan/planfile"
)

// LiteralError is a literal that does not fit its type.
type LiteralError struct {
	Pos     finding.Pos
	Message string
}

func (e *LiteralError) Error() string { return e.Message }

// FromLiteral returns what a literal means as a value of type t. A record holds only the
// fields that the literal names. Bytes are base64; a date or time is ISO 8601, or a whole
// number in the type's own unit. The error is a *LiteralError.
func FromLiteral(l *planfile.Literal, t *model.Type) (any, error) {
	switch {
	case l.Kind == planfile.Null && t.HoldsNull():
		return nil, nil
	case l.Kind == planfile.Null:
		return nil, &LiteralError{l.Pos, "null is not a value of type " + t.Base()}
	case t.Kind == model.Union:
		return unionLiteral(l, t)
	case t.Kind == model.Any:
		return value.JSON(value.AppendJSON(nil, untyped(l))), nil
	case l.Kind == planfile.Scalar && t.IsScalar():
		return scalarLiteral(l, t)
	case l.Kind == planfile.List && t.Kind == model.Array:
		return arrayLiteral(l, t)
	case l.Kind == planfile.Map && t.Kind == model.Map:
		return mapLiteral(l, t)
	case l.Kind == planfile.Map && t.Kind == model.Record:
		return recordLiteral(l, t)
	}
	return nil, &LiteralError{l.Pos, fmt.Sprintf("%s is not a value of type %s", value.Show(untyped(l)), t.Base())}
}

func scalarLiteral(l *planfile.Literal, t *model.Type) (any, error) {
	var given any = l.Text
	var options cast.Options
	if t.Kind == model.Bytes {
		options.Encoding = "base64"
	}
	isTime := t.Kind == model.Date || t.Kind == model.Time || t.Kind == model.Timestamp
	if n, err := strconv.ParseInt(l.Text, 10, 64); err == nil && isTime && !l.Quoted {
		given, options.Unit = n, t.Unit.String()
	}
	var s value.Scalar
	conversion, err := cast.Find(s.Set(given), t, options)
	if err == nil && conversion.Apply != nil {
		err = conversion.Apply(&s)
	}
	if err != nil {
		return nil, &LiteralError{l.Pos, codec.AsDataError(err).Error()}
	}
	return s.Plain(t), nil
}

func arrayLiteral(l *planfile.Literal, t *model.Type) (any, error) {
	out := make([]any, len(l.Items))
	for i, item := range l.Items {
		var err error
		if out[i], err = FromLiteral(item, t.Elem); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func mapLiteral(l *planfile.Literal, t *model.Type) (any, error) {
	out := make(value.Map, len(l.Items))
	for i, item := range l.Items {
		key, keyErr := FromLiteral(&planfile.Literal{Kind: planfile.Scalar, Text: l.Keys[i].Value, Pos: l.Keys[i].Pos}, t.Key)
		v, err := FromLiteral(item, t.Elem)
		if err = errors.Join(keyErr, err); err != nil {
			return nil, err
		}
		out[i] = value.Entry{Key: key, Value: v}
	}
	return out, nil
}

func recordLiteral(l *planfile.Literal, t *model.Type) (any, error) {
	out := make(value.Record, len(l.Items))
	for i, item := range l.Items {
		name := l.Keys[i]
		index := t.Struct.Index(name.Value)
		if index < 0 {
			message := fmt.Sprintf("the record has no field %q", name.Value)
			if hint := finding.Suggest(name.Value, t.Struct.Names()); hint != "" {
				message += "; " + hint
			}
			return nil, &LiteralError{name.Pos, message}
		}
		out[i].Name = name.Value
		f := t.Struct.Fields[index]
		if item.Kind == planfile.Null && f.CanBeEmpty() {
			continue
		}
		var err error
		if out[i].Value, err = FromLiteral(item, f.Type); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// unionLiteral reads {Branch: value}, or a bare value. Text goes to a branch of another
// kind only if it is unquoted and that branch would write it back the same, so 007 stays text.
func unionLiteral(l *planfile.Literal, t *model.Type) (any, error) {
	if l.Kind == planfile.Map && len(l.Keys) == 1 {
		if i := t.Branch(l.Keys[0].Value); i >= 0 {
			v, err := FromLiteral(l.Items[0], t.Branches[i])
			return value.Branch{Name: t.Branches[i].BranchName(), Value: v}, err
		}
	}
	var best any
	bestRank := 0
	for _, branch := range t.Branches {
		v, err := FromLiteral(l, branch)
		if err != nil {
			continue
		}
		rank := 1
		switch {
		case branch.Kind == model.String:
			rank = 2
		case l.Kind == planfile.Scalar && !l.Quoted && branch.Kind != model.Bytes && value.Text(v) == l.Text:
			rank = 3
		}
		if rank > bestRank {
			best, bestRank = value.Branch{Name: branch.BranchName(), Value: v}, rank
		}
	}
	if best == nil {
		return nil, &LiteralError{l.Pos, fmt.Sprintf("%s fits no branch of %s; name one, as in {%s: …}",
			value.Show(untyped(l)), t.Base(), t.Branches[0].BranchName())}
	}
	return best, nil
}

// untyped reads a literal where no type decides: unquoted text that is valid JSON is that JSON.
func untyped(l *planfile.Literal) any {
	switch l.Kind {
	case planfile.Scalar:
		if !l.Quoted && json.Valid([]byte(l.Text)) {
			return value.JSON(l.Text)
		}
		return l.Text
	case planfile.List:
		items := make([]any, len(l.Items))
		for i, item := range l.Items {
			items[i] = untyped(item)
		}
		return items
	case planfile.Map:
		members := make(value.Record, len(l.Items))
		for i, item := range l.Items {
			members[i] = value.Member{Name: l.Keys[i].Value, Value: untyped(item)}
		}
		return members
	default:
		return nil
	}
}

// ToLiteral is the inverse of FromLiteral.
func ToLiteral(v any) *planfile.Literal {
	l := &planfile.Literal{Kind: planfile.Map}
	add := func(key string, item any) {
		l.Keys, l.Items = append(l.Keys, planfile.Text{Value: key}), append(l.Items, ToLiteral(item))
	}
	switch v := v.(type) {
	case nil:
		l.Kind = planfile.Null
	case []any:
		l.Kind = planfile.List
		for _, item := range v {
			l.Items = append(l.Items, ToLiteral(item))
		}
	case value.Record:
		for _, m := range v {
			add(m.Name, m.Value)
		}
	case value.Map:
		for _, e := range v {
			add(value.Text(e.Key), e.Value)
		}
	case value.Branch:
		add(v.Name, v.Value)
	case value.JSON:
		if parsed, err := planfile.ParseLiteral(string(v)); err == nil {
			return parsed
		}
		l.Kind, l.Text = planfile.Scalar, string(v)
	default:
		l.Kind, l.Text = planfile.Scalar, value.Text(v)
	}
	return l
}
