package kubeapi

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
)

// Allows reports whether this client has a right. Any signed-in client may ask that.
func (c *Client) Allows(ctx context.Context, right authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
	answer, err := fetch[authorizationv1.SelfSubjectAccessReview](ctx, c.authorization.client.Post().Resource("selfsubjectaccessreviews").Body(review))
	return answer.Status.Allowed, err
}
