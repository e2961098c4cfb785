package argoapi

import (
	"net/http"
	"net/url"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// list is the reply to any list.
type list[T any] struct {
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []T             `json:"items"`
}

// window is the part of a list that is asked for. As in Argo, `continue` is an offset, and a limit of 0 is none.
type window struct{ offset, limit int32 }

func parseWindow(r *http.Request) (w window, err error) {
	query := r.URL.Query()
	if w.offset, err = countIn(query, "listOptions.continue"); err == nil {
		w.limit, err = countIn(query, "listOptions.limit")
	}
	return w, err
}

// countIn gives 0 for a parameter that is not set.
func countIn(query url.Values, key string) (int32, error) {
	text := query.Get(key)
	if text == "" {
		return 0, nil
	}
	// The argo CLI writes large numbers with an exponent.
	count, err := strconv.ParseFloat(text, 64)
	if err != nil || count < 0 || count != float64(int32(count)) {
		return 0, invalid("%s: %.80q is not a whole number from 0 to 2147483647", key, text)
	}
	return int32(count), nil
}

// pageOf gives the part of a whole list that a request asks for, as view shows each item.
func pageOf[In, Out any](r *http.Request, all []In, view func(In) (Out, error)) (list[Out], error) {
	page := list[Out]{Items: []Out{}}
	w, err := parseWindow(r)
	if err != nil {
		return page, err
	}
	all = all[min(int(w.offset), len(all)):]
	if limit := int(w.limit); limit > 0 && len(all) > limit {
		page.Metadata.Continue, page.Metadata.RemainingItemCount = strconv.Itoa(int(w.offset)+limit), new(int64(len(all)-limit))
		all = all[:limit]
	}
	for _, item := range all {
		shown, err := view(item)
		if isNotFound(err) {
			continue
		} else if err != nil {
			return page, err
		}
		page.Items = append(page.Items, shown)
	}
	return page, nil
}
