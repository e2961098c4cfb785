package argoapi

import (
	"net/http"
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

func parseWindow(r *http.Request) (window, error) {
	query := queryOf(r)
	w := window{query.count("listOptions.continue"), query.count("listOptions.limit")}
	return w, query.err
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
