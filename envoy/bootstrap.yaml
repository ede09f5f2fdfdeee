# The bootstrap of `idem up` and of Docker Compose. Idem fills in each $NAME; `idem bootstrap` writes the result.
admin:
  address:
    socket_address: { address: 127.0.0.1, port_value: $ENVOY_ADMIN_PORT }

stats_config:
  stats_tags:
    - { tag_name: status, regex: '^wasmcustom\.idem\.requests(\.(\w+))\.\w+$' }
    - { tag_name: reason, regex: '^wasmcustom\.idem\.(?:requests\.\w+|replies|shadow)(\.(\w+))$' }

bootstrap_extensions:
  - name: envoy.bootstrap.internal_listener
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.bootstrap.internal_listener.v3.InternalListener

static_resources:
  listeners:
    - name: gateway
      address:
        socket_address: { address: $HOST, port_value: $PORT }
      # A second gateway on this port must fail, not take half of the connections.
      enable_reuse_port: false
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: gateway
                # The host is part of the scope. Without its port, gateways on one store share entries.
                strip_any_host_port: true
                # A generation may be silent for many minutes.
                stream_idle_timeout: 3600s
                route_config:
                  virtual_hosts:
                    - name: llm
                      domains: ["*"]
                      routes:
                        # The sidecar answers what it has of a batch, and fetches the rest.
                        - name: embeddings
                          match:
                            safe_regex: { regex: ".*/(embeddings|api/embed)" }
                            runtime_fraction: { default_value: { numerator: $EMBEDDINGS_PERCENT } }
                            headers:
                              - { name: ":method", string_match: { exact: POST } }
                              - name: content-length
                                range_match: { start: $EMBEDDINGS_TOO_LARGE, end: "9223372036854775807" }
                                invert_match: true
                                treat_missing_header_as_empty: true
                          # A retry needs the whole request. The reply is held under the same limit, of 256 MiB.
                          request_body_buffer_limit: 268435456
                          route:
                            cluster: $EMBEDDINGS_CLUSTER
                            host_rewrite_literal: $UPSTREAM_AUTHORITY
                            timeout: 0s
                            retry_policy:
                              retry_on: reset,connect-failure,retriable-status-codes
                              retriable_status_codes: [421]
                              num_retries: 1
                              retry_back_off: { base_interval: 0.001s }
                        - name: llm
                          match: { prefix: / }
                          route:
                            cluster: $UPSTREAM_CLUSTER
                            host_rewrite_literal: $UPSTREAM_AUTHORITY
                            timeout: 0s
                http_filters:
                  # Auth filters go here, before Idem: a hit never reaches the provider's own check.
                  - name: idem
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
                      config:
                        name: idem
                        failure_policy: FAIL_OPEN
                        # Lets the filter hold the headers, so that the upstream sees nothing of a hit.
                        allow_on_headers_stop_iteration: true
                        configuration:
                          "@type": type.googleapis.com/google.protobuf.StringValue
                          value: $FILTER_CONFIG
                        vm_config:
                          vm_id: idem
                          runtime: envoy.wasm.runtime.v8
                          code: { local: { filename: $FILTER_WASM } }
                          environment_variables: { host_env_keys: [IDEM_TOKEN] }
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                      suppress_envoy_headers: true
                local_reply_config:
                  # Only this mapper has a format. A global one would rewrite hits too.
                  mappers:
                    - filter: { response_flag_filter: { flags: [UF, UH, DF] } }
                      body_format_override:
                        json_format:
                          error:
                            message: "Idem cannot reach the upstream. Start it, or check --upstream. (%LOCAL_REPLY_BODY%)"
                            type: server_error
                access_log:
                  - name: envoy.access_loggers.stdout
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                      log_format:
                        # Kong's field names, where Kong has one.
                        json_format:
                          started_at: "%START_TIME%"
                          client_ip: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                          request:
                            id: "%REQ(X-REQUEST-ID)%"
                            method: "%REQ(:METHOD)%"
                            # Without the query, which may hold an API key.
                            uri: "%PATH(NQ:PATH)%"
                            size: "%BYTES_RECEIVED%"
                          response:
                            status: "%RESPONSE_CODE%"
                            size: "%BYTES_SENT%"
                            details: "%RESPONSE_CODE_DETAILS%"
                          latencies:
                            request: "%DURATION%"
                          ai:
                            proxy:
                              cache:
                                cache_status: "%FILTER_STATE(wasm.idem.status:PLAIN)%"
                                reason: "%FILTER_STATE(wasm.idem.reason:PLAIN)%"
                                shadow: "%FILTER_STATE(wasm.idem.shadow:PLAIN)%"
                                match: "%FILTER_STATE(wasm.idem.match:PLAIN)%"
                                similarity: "%FILTER_STATE(wasm.idem.similarity:PLAIN)%"
                                confidence: "%FILTER_STATE(wasm.idem.confidence:PLAIN)%"
                                key: "%FILTER_STATE(wasm.idem.key:PLAIN)%"
                                fetch_latency: "%FILTER_STATE(wasm.idem.fetch_latency:PLAIN)%"
                                embeddings_latency: "%FILTER_STATE(wasm.idem.embeddings_latency:PLAIN)%"
                                embeddings_provider: "%FILTER_STATE(wasm.idem.embeddings_provider:PLAIN)%"
                                embeddings_model: "%FILTER_STATE(wasm.idem.embeddings_model:PLAIN)%"
                                tokens_saved: "%FILTER_STATE(wasm.idem.tokens_saved:PLAIN)%"

    # When a host fails its health check, Envoy closes its TCP connections but waits for its HTTP requests.
    # So the way to the sidecar is a TCP proxy: a frozen one then resets what it holds, and that is retried.
    - name: idem_embeddings_link
      internal_listener: {}
      filter_chains:
        - filters:
            - name: envoy.filters.network.tcp_proxy
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
                stat_prefix: idem_embeddings_link
                cluster: idem_embeddings_sidecar

  clusters:
    - name: $SIDECAR_CLUSTER
      connect_timeout: 1s
      load_assignment:
        cluster_name: $SIDECAR_CLUSTER
        endpoints:
          - lb_endpoints:
              - endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: $SIDECAR_PORT } } }
    - &upstream
      name: $UPSTREAM_CLUSTER
      type: LOGICAL_DNS
      dns_lookup_family: ALL
      connect_timeout: 10s
      transport_socket: $UPSTREAM_TLS
      # Each stream holds a connection for as long as it generates, and the default stops at 1,024.
      circuit_breakers: &breakers
        thresholds: [{ max_connections: 65536, max_pending_requests: 65536, max_requests: 65536, max_retries: 65536 }]
      load_assignment:
        cluster_name: $UPSTREAM_CLUSTER
        endpoints:
          - lb_endpoints:
              - endpoint: { address: { socket_address: { address: $UPSTREAM_HOST, port_value: $UPSTREAM_PORT } } }

    # The first try goes to the sidecar, and the retry straight upstream. The filter knows this cluster by its name.
    - name: $EMBEDDINGS_CLUSTER
      lb_policy: CLUSTER_PROVIDED
      circuit_breakers: *breakers
      cluster_type:
        name: envoy.clusters.composite
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.clusters.composite.v3.ClusterConfig
          clusters: [{ name: idem_embeddings_link }, { name: idem_embeddings_upstream }]
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: { http_protocol_options: {} }
          # They run for each try.
          http_filters:
            - name: name_the_host
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                mutations:
                  request_mutations:
                    - append:
                        header: { key: x-idem-host, value: "is %UPSTREAM_HOST_NAME%" }
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
            - name: guard_the_try
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                default_source_code:
                  inline_string: |
                    -- The filter's order is for the sidecar alone.
                    function envoy_on_request(handle)
                      local headers = handle:headers()
                      if headers:get("x-idem-host") ~= "is sidecar" then headers:remove("x-idem-embeddings") end
                      headers:remove("x-idem-host")
                    end
                    -- Takes the sidecar's whole reply first: once a caller has the headers, no retry is possible.
                    function envoy_on_response(handle)
                      local headers = handle:headers()
                      local size = tonumber(headers:get("content-length"))
                      if headers:get("x-cache-inputs") and size and size < 260000000 then handle:body() end
                    end
            - name: envoy.filters.http.upstream_codec
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec
    - name: idem_embeddings_link
      circuit_breakers: *breakers
      load_assignment:
        cluster_name: idem_embeddings_link
        endpoints:
          - lb_endpoints:
              - endpoint:
                  hostname: sidecar
                  address: { envoy_internal_address: { server_listener_name: idem_embeddings_link } }
    - name: idem_embeddings_sidecar
      connect_timeout: 1s
      circuit_breakers: *breakers
      close_connections_on_host_health_failure: true
      common_lb_config: { healthy_panic_threshold: { value: 0 } }
      health_checks:
        - http_health_check: { path: /alive }
          timeout: 0.6s
          interval: 0.4s
          no_traffic_interval: 0.4s
          unhealthy_threshold: 1
          healthy_threshold: 1
      load_assignment:
        cluster_name: idem_embeddings_sidecar
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address: { socket_address: { address: 127.0.0.1, port_value: $EMBEDDINGS_PORT } }
                  health_check_config: { port_value: $SIDECAR_PORT }
    - <<: *upstream
      name: idem_embeddings_upstream
