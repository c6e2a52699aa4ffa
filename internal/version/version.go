// Package version names this build.
package version

// Version is the release that both programs report.
const Version = "0.2.0"
