// Package chaos runs generated workflows on real Landfall processes while it breaks them, and then
// checks the promises. Steps run on the process runtime, and record their own starts in a file.
//
// A seed fixes the workflows, their disruptions and the order of the kills, but not the timing.
//
// A feature joins the suite with a file whose init adds to these lists:
//
//	preparations        what an installation needs before its first workflow
//	leaves, composites  the templates that workflows are made of
//	disruptions         what is done to one workflow while a step of it runs
//	checks              what must hold once every workflow has ended
//	leftovers           what must go away by itself
package chaos
