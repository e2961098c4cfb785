package spec

// The marks on what the intake has made from an object of a cluster. Only it sets them.
const (
	// LabelObjectUID has the object's UID.
	LabelObjectUID = "landfall.io/object-uid"
	// AnnotationObject has its key. Labels outlive a resubmission or a renaming, and this tells such a
	// copy from the original.
	AnnotationObject = "landfall.io/object"
	// AnnotationObjectNamespaceUID has the UID of the object's namespace, or of kube-system if it has
	// none. It tells an object that was deleted from one that was never in this cluster.
	AnnotationObjectNamespaceUID = "landfall.io/object-namespace-uid"
	// AnnotationObjectDigest says which state of the object a template or cron workflow has.
	AnnotationObjectDigest = "landfall.io/object-digest"
)
