package memregistry

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const defaultAlgorithm = "AES256_GCM"

// kek names a key encryption key, which stays in a KMS.
type kek struct {
	Name      string            `json:"name"`
	KMSType   string            `json:"kmsType"`
	KMSKeyID  string            `json:"kmsKeyId"`
	KMSProps  map[string]string `json:"kmsProps,omitempty"`
	Doc       string            `json:"doc,omitempty"`
	Shared    bool              `json:"shared"`
	Timestamp int64             `json:"ts"`

	deks []dek // by version
}

// dek is a data encryption key, as its kek has encrypted it. It belongs to one subject.
type dek struct {
	KEKName   string `json:"kekName"`
	Subject   string `json:"subject"`
	Version   int    `json:"version"`
	Algorithm string `json:"algorithm"`
	Encrypted string `json:"encryptedKeyMaterial"`
	Timestamp int64  `json:"ts"`
}

func (r *Registry) listKEKs(request) (any, error) {
	return append([]string{}, slices.Sorted(maps.Keys(r.keks))...), nil
}

func (r *Registry) createKEK(req request) (any, error) {
	k := new(kek)
	if err := req.decode(k); err != nil {
		return nil, err
	}
	if k.Name == "" || k.KMSType == "" || k.KMSKeyID == "" {
		return nil, refuse(invalidKey, "A key needs a name, a kmsType and a kmsKeyId")
	}
	if r.keks[k.Name] != nil {
		return nil, refuse(keyExists, "Key '%s' already exists", k.Name)
	}
	k.Timestamp = time.Now().UnixMilli()
	r.keks[k.Name] = k
	return k, nil
}

// kek is the key that the path names.
func (r *Registry) kek(req request) (*kek, error) {
	k := r.keks[req.PathValue("kek")]
	if k == nil {
		return nil, refuse(keyNotFound, "Key '%s' not found", req.PathValue("kek"))
	}
	return k, nil
}

func (r *Registry) getKEK(req request) (any, error) {
	return r.kek(req)
}

// dekSubject is the subject whose data keys the path means.
func (r *Registry) dekSubject(req request) string {
	s := req.subject()
	if alias := r.configs[s].AliasForDEKs; alias != "" {
		return parseSubject(alias, s.context).String()
	}
	return r.unalias(s).String()
}

// keysOf lists a subject's data keys for one algorithm.
func (k *kek) keysOf(subject, algorithm string) []dek {
	algorithm = cmp.Or(algorithm, defaultAlgorithm)
	return slices.DeleteFunc(slices.Clone(k.deks), func(d dek) bool { return d.Subject != subject || d.Algorithm != algorithm })
}

func (r *Registry) createDEK(req request) (any, error) {
	k, err := r.kek(req)
	if err != nil {
		return nil, err
	}
	var d dek
	if err := req.decode(&d); err != nil {
		return nil, err
	}
	if req.PathValue("subject") != "" {
		d.Subject = r.dekSubject(req)
	}
	if d.Subject == "" || d.Encrypted == "" {
		return nil, refuse(invalidKey, "A data key needs a subject and its encryptedKeyMaterial")
	}
	d.KEKName = k.Name
	d.Version = cmp.Or(d.Version, 1)
	d.Algorithm = cmp.Or(d.Algorithm, defaultAlgorithm)
	d.Timestamp = time.Now().UnixMilli()
	if slices.ContainsFunc(k.keysOf(d.Subject, d.Algorithm), func(old dek) bool { return old.Version == d.Version }) {
		return nil, refuse(keyExists, "Key '%s' already exists", d.Subject)
	}
	k.deks = append(k.deks, d)
	slices.SortStableFunc(k.deks, func(a, b dek) int { return a.Version - b.Version })
	return d, nil
}

// getDEK answers with the first version, and not the latest, where the path names none.
func (r *Registry) getDEK(req request) (any, error) {
	k, err := r.kek(req)
	if err != nil {
		return nil, err
	}
	number := 1
	if req.PathValue("version") != "" {
		if number, err = req.version(); err != nil {
			return nil, err
		}
	}
	subject := r.dekSubject(req)
	for _, d := range slices.Backward(k.keysOf(subject, req.query.Get("algorithm"))) {
		if number == latest || number == d.Version {
			return d, nil
		}
	}
	return nil, refuse(keyNotFound, "Key '%s' not found", subject)
}

func (r *Registry) listDEKVersions(req request) (any, error) {
	k, err := r.kek(req)
	if err != nil {
		return nil, err
	}
	numbers := []int{}
	for _, d := range k.keysOf(r.dekSubject(req), req.query.Get("algorithm")) {
		numbers = append(numbers, d.Version)
	}
	return numbers, nil
}

func (r *Registry) listDEKSubjects(req request) (any, error) {
	k, err := r.kek(req)
	if err != nil {
		return nil, err
	}
	subjects := []string{}
	for _, d := range k.deks {
		subjects = append(subjects, d.Subject)
	}
	slices.Sort(subjects)
	return slices.Compact(subjects), nil
}
