package spec

// AnnotationImported is on what `landfall import` has stored, which the intake may take over.
const AnnotationImported = "landfall.io/imported"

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
	// AnnotationObjectDigest says which state of the object a template or cron workflow has. The
	// intake removes it when the object passes to another engine.
	AnnotationObjectDigest = "landfall.io/object-digest"
)
