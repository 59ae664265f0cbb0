package cluster

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// eachItem is the items of a list, handed over as they arrive.
type eachItem func(raw []byte) error

func (each eachItem) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if start, err := decoder.ReadToken(); err != nil || start.Kind() == 'n' {
		return err
	}
	for decoder.PeekKind() != ']' {
		item, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if err := each(item); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

// readList keeps one item at a time. client-go would keep the whole response and
// all that it decodes to: for 10,000 releases with 8 KB of values, the response
// alone is over 80 MB, and a whole replica has 120.
func readList(body io.Reader, each eachItem) (resourceVersion string, err error) {
	list := struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    eachItem        `json:"items"`
	}{Items: each}
	err = json.UnmarshalRead(body, &list, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return list.Metadata.ResourceVersion, err
}
