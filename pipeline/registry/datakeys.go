package registry

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/transform/contract"
)

// KEK says where a key encryption key is. The key itself never leaves its key management service.
type KEK struct {
	Service string `json:"kmsType"`
	KeyID   string `json:"kmsKeyId"`
}

// DEK is a subject's data key, as its KEK wraps it. For a shared KEK the registry also sends the bare key, which we do not keep.
type DEK struct {
	Subject   string `json:"subject"`
	Version   int    `json:"version"`
	Algorithm string `json:"algorithm"`
	Wrapped   string `json:"encryptedKeyMaterial"`
	Deleted   bool   `json:"deleted,omitempty"`
}

func kekPath(name string) string { return "/dek-registry/v1/keks/" + url.PathEscape(name) }

func dekPath(key contract.DataKey, subject string) string {
	return kekPath(key.KEK) + "/deks/" + url.PathEscape(subject)
}

// KEK returns nil if the registry has none of that name.
func (c *Client) KEK(ctx context.Context, name string) (*KEK, error) {
	return readOptional[KEK](ctx, c, "read key encryption key "+name, kekPath(name))
}

// DEK returns the first version of a subject's data key, even if it is soft-deleted, or nil. A key that does not rotate has no other.
func (c *Client) DEK(ctx context.Context, key contract.DataKey, subject string) (*DEK, error) {
	ctx = sr.WithParams(ctx, sr.ShowDeleted, sr.RawParams(url.Values{"algorithm": {key.Algorithm}}))
	return readOptional[DEK](ctx, c, "read the data key of subject "+subject, dekPath(key, subject))
}

// AddDEK gives a subject its first data key, unless it has one.
func (c *Client) AddDEK(ctx context.Context, key contract.DataKey, subject, wrapped string) error {
	dek := DEK{Subject: subject, Version: 1, Algorithm: key.Algorithm, Wrapped: wrapped}
	_, err := call(ctx, c, fmt.Sprintf("give subject %s a data key", subject), func(ctx context.Context, api *sr.Client) (any, error) {
		err := api.Do(ctx, http.MethodPost, dekPath(key, subject), dek, nil)
		if lacksPath(err) { // older registries take the subject only in the body, where no context is added to it
			dek.Subject = c.context + subject
			err = api.Do(ctx, http.MethodPost, kekPath(key.KEK)+"/deks", dek, nil)
		}
		return nil, err
	})
	if status(err) == http.StatusConflict {
		return nil
	}
	if err == nil {
		c.log.Info("copied the source's data key", "subject", subject, "kek", key.KEK)
	}
	return err
}
