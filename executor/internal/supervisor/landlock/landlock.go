// Package landlock confines a container of the process runtime where Linux refuses it a mount namespace,
// as inside a default Docker container. Landlock can only deny access, so the container gets its
// paths from package pathlock, and has no /tmp of its own.
//
// The go-landlock library restricts all of a process's threads. A supervisor must restrict only one for each container.
package landlock
