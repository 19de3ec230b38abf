package validate

// Direct lets the external tests hold the direct checks against the tags.
var Direct = direct
