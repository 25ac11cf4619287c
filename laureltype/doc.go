// Package laureltype defines Laurel's data types, constants and errors, and validates board specs.
//
// Package laurel has an alias for each of them, so programs normally import only that package. This one
// documents their fields and methods. It is a leaf package, so that every component of the engine can
// import it.
//
// The declarations that package laurel does not alias, such as [CompileSpec] and [ValidateText], are
// exported for the engine's components.
package laureltype
