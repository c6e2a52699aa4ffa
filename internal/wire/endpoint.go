package wire

// Endpoint is where an installed system will fetch its Ignition config. It may
// hold a token, which is why it is no part of Desired.
type Endpoint struct {
	URL string `json:"url"`
	// CA is PEM. It is trusted besides the system's authorities, as Ignition does.
	CA      string            `json:"ca,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// EndpointResult says whether the host could fetch a config. It never holds any of it.
type EndpointResult struct {
	// Test is the Desired.EndpointTest that was tried.
	Test string `json:"test"`
	// Error is empty on success.
	Error string `json:"error,omitempty"`
}
