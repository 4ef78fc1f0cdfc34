openapi: 3.1.0
info:
  title: sandbox-portal
  version: 0.1.0
  description: |
    JSON over TLS 1.3 with client certificates:

        curl --cacert ca.pem --cert cert.pem --key key.pem https://127.0.0.1:8443/v1/devices

    Routes take a staff certificate unless they say otherwise. Every request is checked for the
    certificate's chain, kind and dates, its holder's current status, and the role. Counting and
    showing take the same roles as listing. A change and its audit event commit before the reply.

    An unknown query parameter is an error, except on routes that need no certificate. A body may
    have 256 KiB; a larger one gets a plain HTTP 413. Lengths of text are counted in bytes.

    Once the authorities have been rotated, or if they are subordinate, replies have the header
    `Portal-Authorities`: the first 16 hex digits of the SHA-256 of `/v1/authority`'s `authorities`,
    followed by ` unconfirmed` while the caller has yet to confirm that it has moved.
servers:
  - url: https://127.0.0.1:8443
security:
  - certificate: []

paths:
  /v1/whoami:
    get:
      operationId: whoami
      summary: Who the certificate is for
      description: |
        Answers any valid certificate. Only staff have `roles` and `teams`.
      responses:
        "200":
          description: The holder.
          content:
            application/json:
              schema:
                type: object
                properties:
                  kind: {enum: [admin, device, vm]}
                  id: {type: string}
                  email: {type: string}
                  name: {type: string, description: Devices only.}
                  roles: {$ref: "#/components/schemas/roles"}
                  teams: {type: array, items: {type: string}}
                  status: {type: string}
                  cert_expires: {$ref: "#/components/schemas/time"}
                  portal_name: {type: string}
                  portal_version: {type: string}
                  waiting: {$ref: "#/components/schemas/waiting"}
                  portal_time: {$ref: "#/components/schemas/time"}
        default: {$ref: "#/components/responses/problem"}

  /v1/authority:
    get:
      operationId: authority
      summary: The authorities to trust
      security: [{}, {certificate: []}]
      responses:
        "200":
          description: The bundle.
          content:
            application/json:
              schema:
                type: object
                properties:
                  authorities: {$ref: "#/components/schemas/pem"}
                  fingerprint: {$ref: "#/components/schemas/fingerprint"}
                  retired: {type: string, description: PEM of the authorities that are no longer trusted.}
                  portal_time: {$ref: "#/components/schemas/time"}
        default: {$ref: "#/components/responses/problem"}

  /v1/health:
    get:
      operationId: health
      summary: Whether the store can be written and read
      description: |
        For a load balancer. A failure is `unavailable` (503), and only the portal's log has its cause.
      security: [{}, {certificate: []}]
      responses:
        "200":
          description: It can.
          content:
            application/json:
              schema:
                type: object
                properties:
                  status: {const: ok}
        default: {$ref: "#/components/responses/problem"}

  /v1/authority/confirm:
    post:
      operationId: confirm_authority
      summary: Say that the new authorities have been saved
      description: |
        Any valid certificate that is a card or from the newest authority.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [digest]
              properties:
                digest: {type: string, description: As in the Portal-Authorities header.}
      responses:
        "200":
          description: The newest authority.
          content:
            application/json:
              schema:
                type: object
                properties:
                  fingerprint: {$ref: "#/components/schemas/fingerprint"}
        default: {$ref: "#/components/responses/problem"}

  /v1/authorities:
    get:
      operationId: list_authorities
      summary: List the generations of the authorities
      description: |
        Roles: admin, security, auditor.
      responses:
        "200":
          description: The newest first, and how many holders of each kind have yet to move.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/authority"}}
                  stragglers: {type: object, additionalProperties: {type: integer}}
        default: {$ref: "#/components/responses/problem"}

  /v1/authorities/request:
    post:
      operationId: request_authority
      summary: Make the request for a subordinate authority
      description: |
        Role: admin. It is for the same key until a rotation has used that.
      responses:
        "200":
          description: The request.
          content:
            application/json:
              schema:
                type: object
                properties:
                  csr: {$ref: "#/components/schemas/pem"}
        default: {$ref: "#/components/responses/problem"}

  /v1/recovery-key/prove:
    post:
      operationId: prove_recovery_key
      summary: Prove that the caller holds the key that backups are encrypted to
      description: |
        Roles: admin, security. It is a `conflict` if another key made the signature, or if the portal's
        folder still has a private recovery key.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [time, signature]
              properties:
                time: {type: string, description: "RFC 3339, within 5 minutes of the portal's clock."}
                signature:
                  type: string
                  description: |
                    ECDSA with SHA-256, as DER in base64, over two lines that each end with a line feed:
                    `sandbox-portal recovery key proof`, and `time`.
      responses:
        "200":
          description: The proof is on record.
          content:
            application/json:
              schema:
                type: object
                properties:
                  key: {type: string, description: The key's id.}
                  proved: {$ref: "#/components/schemas/time"}
        default: {$ref: "#/components/responses/problem"}

  /v1/authorities/rotate:
    post:
      operationId: rotate_authorities
      summary: Start an overlap with new authorities
      description: |
        Role: admin.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                chain: {type: string, description: PEM of the signed request and its issuers up to the root.}
                self_signed: {type: boolean, description: Needed to replace a subordinate without a chain.}
      responses:
        "200":
          description: It has begun.
          content:
            application/json:
              schema: {type: object}
        default: {$ref: "#/components/responses/problem"}

  /v1/authorities/retire:
    post:
      operationId: retire_authorities
      summary: End the overlap
      description: |
        Role: admin, and one who has moved.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [fingerprint]
              properties:
                fingerprint: {$ref: "#/components/schemas/fingerprint"}
                lock_out: {type: integer, default: 0, description: It fails if more than this many have yet to move.}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: They are retired.
          content:
            application/json:
              schema: {type: object}
        default: {$ref: "#/components/responses/problem"}

  /v1/stragglers:
    get:
      operationId: list_stragglers
      summary: List the holders who are not yet on the new authorities
      description: |
        Roles: admin, security, auditor. It is empty but during an overlap.
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/sort"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/before"}
        - {$ref: "#/components/parameters/around"}
        - {$ref: "#/components/parameters/from"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/page"}]
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/straggler"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/stragglers/count:
    get:
      operationId: count_stragglers
      summary: Count stragglers
      parameters:
        - {$ref: "#/components/parameters/q"}
      responses:
        "200":
          description: The counts.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/count"}
        default: {$ref: "#/components/responses/problem"}

  /v1/stragglers/{id}:
    get:
      operationId: show_straggler
      summary: Show one straggler
      parameters:
        - {$ref: "#/components/parameters/id"}
      responses:
        "200":
          description: The straggler.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/straggler"}
        default: {$ref: "#/components/responses/problem"}

  /v1/overview:
    get:
      operationId: overview
      summary: What needs attention, and some totals
      description: |
        Any staff. Only the lines whose `resource` the role may list.
      parameters:
        - {name: trends, in: query, schema: {enum: ["on"]}, description: "Fills in `trend`, which takes longer."}
      responses:
        "200":
          description: The lines.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/concern"}}
                  conditions: {type: array, items: {$ref: "#/components/schemas/condition"}}
                  waiting: {$ref: "#/components/schemas/waiting"}
        default: {$ref: "#/components/responses/problem"}

  /v1/search:
    get:
      operationId: search
      summary: Search people, laptops, VMs, enrollments and addresses at once
      description: |
        Any staff, within what the role may list. A kind that lacks a field of the filter is left out.
        A finished enrollment is found only by its reference, and a session only by its address or id.
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 20}, description: For each kind.}
      responses:
        "200":
          description: The matches, kind by kind.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/match"}}
                  more: {type: object, additionalProperties: {type: boolean}, description: The kinds that have more.}
        default: {$ref: "#/components/responses/problem"}

  /v1/device/renew:
    post:
      operationId: renew_device
      summary: Renew the calling laptop's certificate
      description: |
        Device certificates only. With a provider, it fails with `sign_in_due` once the device's
        last enrollment is older than `sign_in_every`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [csr]
              properties:
                csr: {$ref: "#/components/schemas/csr"}
                clock: {$ref: "#/components/schemas/clock"}
      responses:
        "200":
          description: The new certificate.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/issued"}
        default: {$ref: "#/components/responses/problem"}

  /v1/enrollments:
    get:
      operationId: list_enrollments
      summary: List enrollments
      description: |
        Roles: admin, security, helpdesk, auditor.
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/sort"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/before"}
        - {$ref: "#/components/parameters/around"}
        - {$ref: "#/components/parameters/from"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/page"}]
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/enrollment"}}
        default: {$ref: "#/components/responses/problem"}
    post:
      operationId: start_enrollment
      summary: Start an enrollment
      description: |
        A laptop that presents its old certificate, expired or not, keeps its record unless it is
        held or revoked. Give an `invite`, or for a sign-in a `port`. With `staff`, a sign-in collects
        a role, and finishing it answers with the admin, `certificate` and `authorities`.
      security: [{}, {certificate: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, csr, secret_hash]
              properties:
                invite: {$ref: "#/components/schemas/short_text"}
                staff: {type: boolean}
                port: {type: integer, minimum: 1024, maximum: 65535, description: On 127.0.0.1.}
                clock: {$ref: "#/components/schemas/clock"}
                name: {$ref: "#/components/schemas/short_text"}
                model: {$ref: "#/components/schemas/short_text"}
                os: {$ref: "#/components/schemas/short_text"}
                serial: {$ref: "#/components/schemas/short_text"}
                csr: {$ref: "#/components/schemas/csr"}
                secret_hash: {type: string, pattern: "^[0-9a-f]{64}$", description: SHA-256 of a secret.}
      responses:
        "200":
          description: The attempt.
          content:
            application/json:
              schema:
                type: object
                properties:
                  reference: {type: string}
                  code: {type: string, description: For an invite. Shown once.}
                  url: {type: string, description: For a sign-in; where to send the browser.}
                  state: {type: string, description: For a sign-in; the browser brings it back.}
                  portal_time: {$ref: "#/components/schemas/time"}
                  expires: {$ref: "#/components/schemas/time"}
        default: {$ref: "#/components/responses/problem"}

  /v1/enrollments/{reference}/finish:
    post:
      operationId: finish_enrollment
      summary: Trade the secret and the code for a certificate
      description: |
        Works once, and uses up the invite. If just one of the two is wrong, the attempt ends.
        A sign-in that needs approval gets its standing instead; send the same again once its
        status is no longer `pending`.
      security: [{}, {certificate: []}]
      parameters:
        - {$ref: "#/components/parameters/reference"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [secret, code]
              properties:
                secret: {$ref: "#/components/schemas/short_text"}
                code: {$ref: "#/components/schemas/short_text"}
      responses:
        "200":
          description: The device and its certificate, or how the attempt stands.
          content:
            application/json:
              schema:
                anyOf:
                  - {$ref: "#/components/schemas/standing"}
                  - allOf: [{$ref: "#/components/schemas/issued"}]
                    properties:
                      status: {enum: [done]}
                      id: {type: string}
                      name: {type: string}
                      user: {type: string}
                      clock_skew: {$ref: "#/components/schemas/clock_skew"}
        default: {$ref: "#/components/responses/problem"}

  /v1/enrollments/count:
    get:
      operationId: count_enrollments
      summary: Count enrollments
      parameters:
        - {$ref: "#/components/parameters/q"}
      responses:
        "200":
          description: The counts, within what the caller may see.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/count"}
        default: {$ref: "#/components/responses/problem"}

  /v1/enrollments/{reference}:
    get:
      operationId: show_enrollment
      summary: Show one enrollment
      parameters:
        - {$ref: "#/components/parameters/reference"}
      responses:
        "200":
          description: The enrollment.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/enrollment"}
        default: {$ref: "#/components/responses/problem"}

  /v1/enrollments/{reference}/status:
    post:
      operationId: enrollment_status
      summary: How an attempt stands, for the laptop that started it
      description: |
        Changes nothing.
      security: [{}, {certificate: []}]
      parameters:
        - {$ref: "#/components/parameters/reference"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [secret]
              properties:
                secret: {$ref: "#/components/schemas/short_text"}
      responses:
        "200":
          description: Its standing.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/standing"}
        default: {$ref: "#/components/responses/problem"}

  /v1/enrollments/{reference}/approve:
    post:
      operationId: approve_enrollment
      summary: Let a pending sign-in enroll its laptop
      description: |
        Roles: admin, security. An attempt that is not waiting for approval is a `conflict`.
        The caller's own is `role_refused`, unless nobody else could approve it.
      parameters:
        - {$ref: "#/components/parameters/reference"}
        - {$ref: "#/components/parameters/idempotency_key"}
      responses:
        "200":
          description: The attempt.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/enrollment"}
        default: {$ref: "#/components/responses/problem"}

  /v1/sign-in/start:
    get:
      operationId: start_sign_in
      summary: Send a browser to the provider
      security: [{}, {certificate: []}]
      parameters:
        - {name: state, in: query, required: true, schema: {type: string}}
      responses:
        "303": {description: To the provider's authorization endpoint.}
        default: {$ref: "#/components/responses/page"}

  /v1/sign-in/callback:
    get:
      operationId: return_from_sign_in
      summary: The redirect URI
      description: |
        Works once for an attempt.
      security: [{}, {certificate: []}]
      parameters:
        - {name: state, in: query, required: true, schema: {type: string}}
        - {name: code, in: query, schema: {type: string}}
        - {name: iss, in: query, schema: {type: string}}
        - {name: error, in: query, schema: {type: string}}
        - {name: error_description, in: query, schema: {type: string}}
      responses:
        "303": {description: "To `http://127.0.0.1:PORT/signed-in?state=STATE&code=CODE`."}
        default: {$ref: "#/components/responses/page"}

  /v1/devices:
    get:
      operationId: list_devices
      summary: List devices
      description: |
        Roles: admin, security, helpdesk, auditor.
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/sort"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/before"}
        - {$ref: "#/components/parameters/around"}
        - {$ref: "#/components/parameters/from"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/page"}]
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/device"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/count:
    get:
      operationId: count_devices
      summary: Count devices
      parameters:
        - {$ref: "#/components/parameters/q"}
      responses:
        "200":
          description: The counts, within what the caller may see.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/count"}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/{id}:
    get:
      operationId: show_device
      summary: Show one device
      parameters:
        - {$ref: "#/components/parameters/id"}
      responses:
        "200":
          description: The device.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/device"}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/{id}/addresses:
    get:
      operationId: device_addresses
      summary: The addresses that a laptop has called from
      description: |
        Roles: admin, security, auditor.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {name: since, in: query, schema: {type: string, format: date-time}}
      responses:
        "200":
          description: Those used since then, in order of first use.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/address"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/{id}/gaps:
    get:
      operationId: device_gaps
      summary: What the portal cannot say about a laptop's activity
      description: |
        Roles: admin, security, auditor. A timeline lists these under `not_known`, together with
        what the lists of events and sessions say in `archived` and `pruned`.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {name: since, in: query, schema: {type: string, format: date-time}}
      responses:
        "200":
          description: The gaps from then until now.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/gap"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/resolve:
    post:
      operationId: resolve_devices
      summary: Find devices by id, name or serial
      description: |
        Changes nothing. Fails with `not_found` or `ambiguous` unless each name means one device.
        For a single device, `others` has some of the owner's other unrevoked laptops, and `vms`
        and `sessions` what a revoke would cut. `admins` has the owner's staff certificates, for a
        role that may see them. Each row has its `other_records`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                names: {$ref: "#/components/schemas/keys"}
                user: {type: string, description: "In place of `names`: this person's one unrevoked laptop."}
                all: {type: boolean, description: "With `user`: all their unrevoked laptops."}
      responses:
        "200":
          description: Each device once.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/device"}}
                  others: {type: array, items: {$ref: "#/components/schemas/device"}}
                  more_others: {type: boolean, description: "True if the owner may have more laptops than `others` holds."}
                  admins: {type: array, items: {$ref: "#/components/schemas/admin"}}
                  vms: {type: array, items: {$ref: "#/components/schemas/vm"}}
                  sessions: {type: array, items: {$ref: "#/components/schemas/session"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/revoke:
    post:
      operationId: revoke_devices
      summary: Revoke several devices, all or none
      description: |
        Each as by `/v1/devices/{id}/revoke`.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
                alone: {$ref: "#/components/schemas/alone"}
      responses:
        "200":
          description: The devices.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/changed_device"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/hold:
    post:
      operationId: hold_devices
      summary: Hold several devices, all or none
      description: |
        Each as by `/v1/devices/{id}/hold`.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
                alone: {$ref: "#/components/schemas/alone"}
      responses:
        "200":
          description: The devices.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/changed_device"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/release:
    post:
      operationId: release_devices
      summary: Release several devices, all or none
      description: |
        Each as by `/v1/devices/{id}/release`.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
                alone: {$ref: "#/components/schemas/alone"}
      responses:
        "200":
          description: The devices.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/changed_device"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/{id}/revoke:
    post:
      operationId: revoke_device
      summary: Revoke a device
      description: |
        Roles: admin, security. Final; a repeat succeeds and keeps the first reason. Voids the
        owner's open invites and enrollments. Also revokes each of the device's `other_records` that
        has `goes_with_it`, as a hold also holds them.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {$ref: "#/components/schemas/reason"}
                alone: {$ref: "#/components/schemas/alone"}
      responses:
        "200":
          description: The device.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/changed_device"}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/{id}/hold:
    post:
      operationId: hold_device
      summary: Hold a device
      description: |
        Roles: admin, security, helpdesk. Acts as a revocation, but can be released. A hold by admin
        or security takes over an earlier hold.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {$ref: "#/components/schemas/reason"}
                alone: {$ref: "#/components/schemas/alone"}
      responses:
        "200":
          description: The device.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/changed_device"}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/{id}/release:
    post:
      operationId: release_device
      summary: Release a device
      description: |
        Roles: admin, security; helpdesk for its own holds. A revoked device is a `conflict`. The
        same laptop's other records are released too if they were held together with it.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {$ref: "#/components/schemas/reason"}
                alone: {$ref: "#/components/schemas/alone"}
      responses:
        "200":
          description: The device.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/changed_device"}
        default: {$ref: "#/components/responses/problem"}

  /v1/devices/receipts:
    post:
      operationId: device_receipts
      summary: What each VM did about the devices' latest revoke or hold
      description: |
        Changes nothing. Ask again until no line is `waiting`; a line can still become
        `confirmed` after that.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
      responses:
        "200":
          description: The devices, each with its `receipt`.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/changed_device"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms:
    get:
      operationId: list_vms
      summary: List vms
      description: |
        Roles: admin, security, helpdesk, auditor.
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/sort"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/before"}
        - {$ref: "#/components/parameters/around"}
        - {$ref: "#/components/parameters/from"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/page"}]
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/vm"}}
        default: {$ref: "#/components/responses/problem"}
    post:
      operationId: add_vm
      summary: Add a VM
      description: |
        Role: admin.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, user, address]
              properties:
                name: {type: string}
                user: {type: string}
                address: {type: string, description: "HOST:PORT, as laptops reach it."}
                ephemeral: {type: boolean}
      responses:
        "200":
          description: The VM.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/vm"}]
                properties:
                  token: {type: string, description: Lets its agent join. Shown once.}
                  token_expires: {$ref: "#/components/schemas/time"}
                  portal: {type: string, description: The `url` setting if there is one.}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/count:
    get:
      operationId: count_vms
      summary: Count vms
      parameters:
        - {$ref: "#/components/parameters/q"}
      responses:
        "200":
          description: The counts.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/count"}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/{id}:
    get:
      operationId: show_vm
      summary: Show one vm
      parameters:
        - {$ref: "#/components/parameters/id"}
      responses:
        "200":
          description: The vm.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/vm"}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/resolve:
    post:
      operationId: resolve_vms
      summary: Find vms by id or name
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [names]
              properties:
                names: {$ref: "#/components/schemas/keys"}
      responses:
        "200":
          description: Each once.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/vm"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/start:
    post:
      operationId: start_vms
      summary: Ask for VMs to run
      description: |
        Roles: admin, security; helpdesk unless `who_can_start` is `security`. Sets `wanted`; `actual`
        follows when the agent says so.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: The rows, each with `changed`.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/vm"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/stop:
    post:
      operationId: stop_vms
      summary: Ask for VMs to stop
      description: |
        Roles: admin, security.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: The rows, each with `changed`.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/vm"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/discard:
    post:
      operationId: discard_homes
      summary: Have agents delete the ephemeral homes that they have set aside
      description: |
        Roles: admin, security.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: The rows, each with `changed`.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/vm"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/revoke:
    post:
      operationId: revoke_vms
      summary: Revoke VMs for good
      description: |
        Roles: admin, security.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: The rows, each with `changed`.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/vm"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/{id}/egress:
    post:
      operationId: set_egress
      summary: Set what a sandbox may reach
      description: |
        Roles: admin, security. The hosts replace its earlier ones, and need `named` or `open`.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [egress]
              properties:
                egress: {enum: [none, model, packages, named, open, default]}
                hosts: {$ref: "#/components/schemas/named_hosts"}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: The VM, with `changed`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/vm"}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/{id}/allow:
    post:
      operationId: allow_hosts
      summary: Add named hosts to a sandbox
      description: |
        Roles: admin, security. A lower level becomes `named`.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [hosts]
              properties:
                hosts: {$ref: "#/components/schemas/named_hosts"}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: The VM, with `changed`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/vm"}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/{id}/limit:
    post:
      operationId: limit_vm
      summary: Set a sandbox's limits
      description: |
        Role: admin. Those that are left out stay as they are.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                memory_mb: {$ref: "#/components/schemas/limit"}
                disk_mb: {$ref: "#/components/schemas/limit"}
                cpus: {$ref: "#/components/schemas/limit"}
                processes: {$ref: "#/components/schemas/limit"}
                idle_seconds: {$ref: "#/components/schemas/limit"}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: The VM, with `changed`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/vm"}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/{id}/connect:
    post:
      operationId: connect_folder
      summary: Connect a folder of its host to a container
      description: |
        Role: admin. The agent may refuse it; see `in_force`.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path]
              properties:
                path: {type: string}
                name: {type: string, description: Under /mnt. By default the last part of the path.}
                writable: {type: boolean}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: The VM, with `changed`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/vm"}
        default: {$ref: "#/components/responses/problem"}

  /v1/vms/{id}/disconnect:
    post:
      operationId: disconnect_folder
      summary: Take a connected folder out
      description: |
        Role: admin.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path]
              properties:
                path: {type: string, description: Or its name.}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: The VM, with `changed`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/vm"}
        default: {$ref: "#/components/responses/problem"}

  /v1/hosts:
    get:
      operationId: list_hosts
      summary: List the hosts that sandboxes lately reached or were refused
      description: |
        Roles: admin, security, helpdesk, auditor. Rows whose host is "(more refused hosts)" or
        "(more reached hosts)" count the tries of a sandbox's hosts that have no row of their own.
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/sort"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/before"}
        - {$ref: "#/components/parameters/around"}
        - {$ref: "#/components/parameters/from"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/page"}]
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/host"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/hosts/count:
    get:
      operationId: count_hosts
      summary: Count hosts
      parameters:
        - {$ref: "#/components/parameters/q"}
      responses:
        "200":
          description: The counts.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/count"}
        default: {$ref: "#/components/responses/problem"}

  /v1/hosts/{id}:
    get:
      operationId: show_host
      summary: Show one host
      parameters:
        - {$ref: "#/components/parameters/id"}
      responses:
        "200":
          description: The host.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/host"}
        default: {$ref: "#/components/responses/problem"}

  /v1/sessions:
    get:
      operationId: list_sessions
      summary: List sessions
      description: |
        Roles: admin, security, helpdesk, auditor.
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/sort"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/before"}
        - {$ref: "#/components/parameters/around"}
        - {$ref: "#/components/parameters/from"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/page"}]
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/session"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/sessions/count:
    get:
      operationId: count_sessions
      summary: Count sessions
      parameters:
        - {$ref: "#/components/parameters/q"}
      responses:
        "200":
          description: The counts.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/count"}
        default: {$ref: "#/components/responses/problem"}

  /v1/sessions/{id}:
    get:
      operationId: show_session
      summary: Show one session
      parameters:
        - {$ref: "#/components/parameters/id"}
      responses:
        "200":
          description: The session.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/session"}
        default: {$ref: "#/components/responses/problem"}

  /v1/sessions/resolve:
    post:
      operationId: resolve_sessions
      summary: Find sessions by id
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [names]
              properties:
                names: {$ref: "#/components/schemas/keys"}
      responses:
        "200":
          description: Each once.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/session"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/sessions/end:
    post:
      operationId: end_sessions
      summary: Ask for sessions to be ended
      description: |
        Roles: admin, security. A session is `ending` until its agent reports it closed.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: The rows, each with `changed`.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/session"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/device/vms:
    get:
      operationId: own_vms
      summary: The calling laptop's owner's VMs
      description: |
        Device certificates only.
      responses:
        "200":
          description: The VMs.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/vm"}}
                  host_authorities: {type: array, items: {$ref: "#/components/schemas/ssh_line"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/device/vms/start:
    post:
      operationId: start_own_vm
      summary: Ask for the owner's VM to run
      description: |
        Device certificates only. It is a conflict if staff have stopped it.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                vm: {type: string, description: Its id or name; optional if there is only one.}
      responses:
        "200":
          description: The VM.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/vm"}
        default: {$ref: "#/components/responses/problem"}

  /v1/device/vms/stop:
    post:
      operationId: stop_own_vm
      summary: Ask for the owner's VM to stop
      description: |
        Device certificates only.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                vm: {type: string, description: Its id or name; optional if there is only one.}
      responses:
        "200":
          description: The VM.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/vm"}
        default: {$ref: "#/components/responses/problem"}

  /v1/device/ssh:
    post:
      operationId: mint_ssh
      summary: An SSH certificate for one connection
      description: |
        Device certificates only. It lasts 10 minutes and has the one principal DEVICE@VM.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [public_key]
              properties:
                public_key: {$ref: "#/components/schemas/ssh_line"}
                start: {type: boolean, description: "Start it if it is stopped, unless staff stopped it."}
                vm: {type: string, description: Its id or name; optional if there is only one.}
                clock: {$ref: "#/components/schemas/clock"}
      responses:
        "200":
          description: The certificate.
          content:
            application/json:
              schema:
                type: object
                properties:
                  certificate: {$ref: "#/components/schemas/ssh_line"}
                  vm: {$ref: "#/components/schemas/vm"}
                  file_transfer: {enum: ["off", upload, both]}
                  host_authorities: {type: array, items: {$ref: "#/components/schemas/ssh_line"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/agent/join:
    post:
      operationId: join_agent
      summary: Trade a join token for the VM's certificates
      security: [{}, {certificate: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [token, csr, host_key, kind, account]
              properties:
                token: {type: string}
                csr: {$ref: "#/components/schemas/csr"}
                host_key: {$ref: "#/components/schemas/ssh_line"}
                kind: {enum: [container, vm]}
                account: {type: string, description: The name that ssh logs in as.}
      responses:
        "200":
          description: The certificates.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/vm_issued"}
        default: {$ref: "#/components/responses/problem"}

  /v1/agent/renew:
    post:
      operationId: renew_agent
      summary: Renew the calling VM's certificates
      description: |
        VM certificates only, expired ones too. The request must be for the key that it joined with.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [csr, host_key]
              properties:
                csr: {$ref: "#/components/schemas/csr"}
                host_key: {$ref: "#/components/schemas/ssh_line"}
      responses:
        "200":
          description: The certificates.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/vm_issued"}
        default: {$ref: "#/components/responses/problem"}

  /v1/agent/sync:
    post:
      operationId: sync_agent
      summary: Send reports, and get the agent's whole state
      description: |
        VM certificates only. If the request has no reports, and its `epoch`, `version` and
        `lease_ms` are current, the reply waits for a change, or for a third of the lease (10 s at most).
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [actual]
              properties:
                epoch: {type: string}
                version: {type: integer, description: Of the state last applied.}
                lease_ms: {type: integer, description: The lease that it holds if it has one.}
                witness:
                  allOf: [{$ref: "#/components/schemas/witness"}]
                  description: The latest that it was given, or an empty object. It is sent to each portal process once, and the reply has a new one.
                knows_run:
                  type: string
                  description: The `run` of its state. If nothing has changed after the wait, the reply may then be only `epoch`, `version`, `lease_ms` and `unchanged`.
                actual: {enum: [running, stopped, failed, unknown]}
                detail: {type: string}
                in_force: {$ref: "#/components/schemas/in_force"}
                cpu_percent: {type: integer}
                memory_bytes: {type: integer}
                disk_bytes: {type: integer}
                disk_state: {enum: [ok, over_limit, host_full, unknown]}
                idle_ms: {type: integer}
                applying: {type: boolean, description: "The agent has this version but has not finished carrying it out, so the portal ignores `actual`, `detail` and `in_force`."}
                spooled: {type: integer, description: How many reports it has beyond those in this request.}
                reports: {type: array, maxItems: 200, items: {$ref: "#/components/schemas/report"}}
      responses:
        "200":
          description: The state.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/agent_state"}
        default: {$ref: "#/components/responses/problem"}

  /v1/agent/final-report:
    post:
      operationId: final_report
      summary: Report that everything on a revoked VM has ended
      description: |
        The only route that takes a revoked VM's certificate; a VM in service gets `conflict`. The
        agent calls it once no process of the sandbox is left. The VM's open sessions are closed, and
        receipt lines that wait for it become `stopped`. Only the first report counts, and of its
        `reports` only those of sessions and cuts.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reports: {type: array, maxItems: 200, items: {$ref: "#/components/schemas/report"}}
                spooled: {type: integer, description: How many reports it has beyond these.}
      responses:
        "200":
          description: Taken.
          content:
            application/json:
              schema:
                type: object
                properties:
                  changed: {type: boolean, description: False if no report was awaited.}
        default: {$ref: "#/components/responses/problem"}

  /v1/users:
    get:
      operationId: list_users
      summary: List users
      description: |
        Any role. A manager sees only their own teams.
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/sort"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/before"}
        - {$ref: "#/components/parameters/around"}
        - {$ref: "#/components/parameters/from"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/page"}]
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/user"}}
        default: {$ref: "#/components/responses/problem"}
    post:
      operationId: add_user
      summary: Add a user
      description: |
        Roles: admin, helpdesk. An address that is already a user is a `conflict`.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [email]
              properties:
                email: {type: string}
                name: {$ref: "#/components/schemas/short_text"}
                team: {$ref: "#/components/schemas/short_text"}
                project: {$ref: "#/components/schemas/short_text"}
      responses:
        "200":
          description: The user.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/user"}
        default: {$ref: "#/components/responses/problem"}

  /v1/users/count:
    get:
      operationId: count_users
      summary: Count users
      parameters:
        - {$ref: "#/components/parameters/q"}
      responses:
        "200":
          description: The counts, within what the caller may see.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/count"}
        default: {$ref: "#/components/responses/problem"}

  /v1/users/{email}:
    get:
      operationId: show_user
      summary: Show one user
      parameters:
        - {$ref: "#/components/parameters/email"}
      responses:
        "200":
          description: The user.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/user"}
        default: {$ref: "#/components/responses/problem"}

  /v1/users/{email}/diagnosis:
    get:
      operationId: diagnose_user
      summary: Why a person cannot connect
      description: |
        Roles: admin, security, helpdesk, auditor. Someone who is no user gets a diagnosis too.
      parameters:
        - {$ref: "#/components/parameters/email"}
        - {name: device, in: query, schema: {type: string}, description: "The id, name or serial of one of their laptops."}
      responses:
        "200":
          description: The diagnosis.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/diagnosis"}
        default: {$ref: "#/components/responses/problem"}

  /v1/users/{email}/set:
    post:
      operationId: set_user
      summary: Change a person
      description: |
        Roles: admin. A member that is left out stays as it is.
      parameters:
        - {$ref: "#/components/parameters/email"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {$ref: "#/components/schemas/short_text"}
                team: {$ref: "#/components/schemas/short_text"}
                project: {$ref: "#/components/schemas/short_text"}
                from: {type: string, format: date, description: When spend follows the change.}
      responses:
        "200":
          description: The user, with `changed`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/user"}
        default: {$ref: "#/components/responses/problem"}

  /v1/users/resolve:
    post:
      operationId: resolve_users
      summary: Find people by email
      description: |
        Roles: admin, security. Changes nothing. For one person, the other lists are what a suspension
        or offboarding would touch.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [names]
              properties:
                names: {$ref: "#/components/schemas/keys"}
      responses:
        "200":
          description: Each person once.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/user"}}
                  devices: {type: array, items: {$ref: "#/components/schemas/device"}}
                  vms: {type: array, items: {$ref: "#/components/schemas/vm"}}
                  admins: {type: array, items: {$ref: "#/components/schemas/admin"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/users/suspend:
    post:
      operationId: suspend_users
      summary: Suspend people, all or none
      description: |
        Roles: admin, security. Holds their laptops, revokes their staff certificates, and voids their
        invites and enrollments.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
                compromised: {type: boolean, description: Go on even if no admin is left.}
      responses:
        "200":
          description: The people.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/blocked_user"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/users/offboard:
    post:
      operationId: offboard_users
      summary: Offboard people, all or none
      description: |
        Roles: admin. As a suspension, but their laptops are revoked and their VMs stopped.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
                compromised: {type: boolean, description: Go on even if no admin is left.}
      responses:
        "200":
          description: The people.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/blocked_user"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/users/restore:
    post:
      operationId: restore_users
      summary: Let suspended or offboarded people in again
      description: |
        Roles: admin, security. Releases only the holds that a suspension made.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
      responses:
        "200":
          description: The people, each with `changed`.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/user"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/users/receipts:
    post:
      operationId: user_receipts
      summary: The receipts of a suspension or offboarding, as they now stand
      description: |
        Roles: admin, security. Changes nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
      responses:
        "200":
          description: The people.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/blocked_user"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/users/{email}/invite:
    post:
      operationId: invite_user
      summary: Make an invite for one laptop
      description: |
        Roles: admin, security; helpdesk for someone who never had a device.
        A `conflict` while invites are off.
      parameters:
        - {$ref: "#/components/parameters/email"}
      responses:
        "200":
          description: The invite.
          content:
            application/json:
              schema:
                type: object
                properties:
                  email: {type: string}
                  code: {type: string, description: Shown once.}
                  expires: {$ref: "#/components/schemas/time"}
                  fingerprint: {$ref: "#/components/schemas/fingerprint"}
                  portal: {type: string, description: Only if the portal's `url` is set.}
        default: {$ref: "#/components/responses/problem"}

  /v1/users/{email}/provisioning:
    get:
      operationId: show_provisioning
      summary: Show a person's latest provisioning
      description: |
        Roles: admin, security, helpdesk, auditor.
        With the status `none` it has only that and `email`.
      parameters:
        - {$ref: "#/components/parameters/email"}
      responses:
        "200":
          description: The run.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/provisioning"
        default: {$ref: "#/components/responses/problem"}

  /v1/users/{email}/provision-plan:
    post:
      operationId: plan_provisioning
      summary: Show what provisioning would do
      description: |
        Roles: admin. It changes nothing, and does not call Google.
      parameters:
        - {$ref: "#/components/parameters/email"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                project: {type: string, description: A project to adopt.}
                instance: {type: string, description: "A VM to adopt, as NAME or ZONE/NAME."}
      responses:
        "200":
          description: The run.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/provisioning"
        default: {$ref: "#/components/responses/problem"}

  /v1/users/{email}/provision:
    post:
      operationId: provision_user
      summary: Give a person a Google Cloud project and a VM
      description: |
        Roles: admin. It answers at once, and the portal goes on.
        A run that is under way is only shown.
      parameters:
        - {$ref: "#/components/parameters/email"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                project: {type: string, description: A project to adopt.}
                instance: {type: string, description: "A VM to adopt, as NAME or ZONE/NAME."}
                reason: {type: string}
      responses:
        "200":
          description: The run.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/provisioning"
        default: {$ref: "#/components/responses/problem"}

  /v1/google/sources:
    get:
      operationId: list_sources
      summary: Show each Google Cloud source's last success and current error
      description: |
        Roles: admin, security, helpdesk, auditor.
        The overview has the same rows as `sources`.
      responses:
        "200":
          description: Those that are configured.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/source"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/google/checks:
    get:
      operationId: check_google
      summary: Have the portal try its permissions in Google Cloud
      description: |
        Roles: admin. It changes nothing there, and takes up to 20 seconds.
      responses:
        "200":
          description: No rows without Google Cloud.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows:
                    type: array
                    items:
                      type: object
                      properties:
                        check: {type: string}
                        status: {enum: [ok, failed, skipped]}
                        detail: {type: string}
                        fix: {type: [string, "null"]}
        default: {$ref: "#/components/responses/problem"}

  /v1/model-calls:
    post:
      operationId: import_model_calls
      summary: Record calls to models as audit events
      description: |
        Roles: admin. A call whose `id` is known already is left out.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [calls]
              properties:
                calls: {type: array, maxItems: 200, items: {$ref: "#/components/schemas/model_call"}}
      responses:
        "200":
          description: The counts.
          content:
            application/json:
              schema:
                type: object
                properties:
                  added: {type: integer}
                  repeated: {type: integer}
                  outside: {type: integer, description: Of those added.}
        default: {$ref: "#/components/responses/problem"}

  /v1/admins:
    get:
      operationId: list_admins
      summary: List admins
      description: |
        Roles: admin, security, auditor.
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/sort"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/before"}
        - {$ref: "#/components/parameters/around"}
        - {$ref: "#/components/parameters/from"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/page"}]
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/admin"}}
        default: {$ref: "#/components/responses/problem"}
    post:
      operationId: add_admin
      summary: Give someone a role
      description: |
        Role: admin. A manager must have teams, and no other role may. With `csr` it signs a
        certificate, and with `card` it maps one from `staff_ca_file`. With neither, the role is
        `pending` until a staff sign-in collects it.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [email, roles]
              properties:
                card: {$ref: "#/components/schemas/pem"}
                email: {type: string}
                roles: {$ref: "#/components/schemas/roles"}
                teams: {type: array, maxItems: 100, items: {type: string}}
                csr: {$ref: "#/components/schemas/csr"}
      responses:
        "200":
          description: The admin; for a request the certificate, and for a grant where to log in.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/admin"}]
                properties:
                  portal: {type: string}
                  authority_fingerprint: {type: string}
                  certificate: {$ref: "#/components/schemas/pem"}
                  authorities: {$ref: "#/components/schemas/pem"}
        default: {$ref: "#/components/responses/problem"}

  /v1/admins/count:
    get:
      operationId: count_admins
      summary: Count staff certificates
      parameters:
        - {$ref: "#/components/parameters/q"}
      responses:
        "200":
          description: The counts.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/count"}
        default: {$ref: "#/components/responses/problem"}

  /v1/admins/{id}:
    get:
      operationId: show_admin
      summary: Show one staff certificate
      parameters:
        - {$ref: "#/components/parameters/id"}
      responses:
        "200":
          description: The holder.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/admin"}
        default: {$ref: "#/components/responses/problem"}

  /v1/admins/renew:
    post:
      operationId: renew_admin
      summary: Renew the caller's staff certificate, for the same key
      description: |
        Any role. A card is a `conflict`.
      responses:
        "200":
          description: The certificate.
          content:
            application/json:
              schema:
                type: object
                properties:
                  certificate: {$ref: "#/components/schemas/pem"}
                  cert_expires: {$ref: "#/components/schemas/time"}
        default: {$ref: "#/components/responses/problem"}

  /v1/admins/resolve:
    post:
      operationId: resolve_admins
      summary: Find staff certificates by id or email
      description: |
        An email means the record that works or that a sign-in could make work.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [names]
              properties:
                names: {$ref: "#/components/schemas/keys"}
      responses:
        "200":
          description: The rows, each with `is_caller`, and `has_added`, those that its holder added, directly or not.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/admin"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/admins/revoke:
    post:
      operationId: revoke_admins
      summary: Revoke staff certificates, all or none
      description: |
        Roles: admin, security. Leaving no admin is a `conflict`, unless `compromised` is true.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: {$ref: "#/components/schemas/keys"}
                reason: {$ref: "#/components/schemas/reason"}
                compromised: {type: boolean}
      responses:
        "200":
          description: The rows, each with `is_caller`, and `has_added`, those that its holder added, directly or not.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/admin"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/spend:
    get:
      operationId: report_spend
      summary: Report a month of spend
      description: |
        Roles: admin, auditor, and manager for their own teams.
        Each row has its key in the member that `by` names.
      parameters:
        - {name: month, in: query, description: "YYYY-MM; the running month if absent.", schema: {type: string}}
        - {name: by, in: query, description: "What a row stands for.", schema: {enum: [user, team, project, model, day, kind, location]}}
        - {name: user, in: query, description: "Only this person.", schema: {type: string}}
        - {name: team, in: query, description: "Only this team.", schema: {type: string}}
        - {name: project, in: query, description: "Only this project.", schema: {type: string}}
        - {name: model, in: query, description: "Only this model.", schema: {type: string}}
        - {name: outside, in: query, description: "Only models used outside the allowed locations.", schema: {enum: ["on", "off"]}}
        - {name: q, in: query, description: "Words that a row must have in its key, name or team.", schema: {type: string}}
        - {name: sort, in: query, description: "The key, an amount or budget; a leading - reverses it.", schema: {type: string}}
        - {name: offset, in: query, description: "Rows to skip.", schema: {type: integer}}
        - {name: limit, in: query, description: "All rows if absent.", schema: {type: integer}}
        - {name: daily, in: query, description: "Give each row its days, as the totals have them.", schema: {enum: ["on", "off"]}}
      responses:
        "200":
          description: The report.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/spend"}}
                  totals: {type: array, description: "Of all rows, by currency.", items: {$ref: "#/components/schemas/spend"}}
                  count: {type: integer}
                  month: {type: string}
                  by: {type: string}
                  today: {type: string}
                  time_zone: {type: string}
                  provisional: {type: boolean}
                  billed_through: {type: [string, "null"], format: date-time}
                  imported: {type: [string, "null"], format: date-time}
                  last_estimate: {type: [string, "null"], format: date-time}
                  rate: {type: [object, "null"], description: "Of the estimates: currency, per_usd, source."}
                  unpriced_models: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/problem"}

  /v1/spend/alerts:
    get:
      operationId: list_spend_alerts
      summary: List budgets at 80% or more, unusual days and wrong locations
      description: |
        Roles: admin, auditor, and manager for their own teams.
      parameters:
        - {name: month, in: query, description: "YYYY-MM; the running month if absent.", schema: {type: string}}
      responses:
        "200":
          description: The gravest first.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/spend_alert"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/spend/budgets:
    get:
      operationId: list_budgets
      summary: List budgets
      description: |
        Roles: admin, auditor, and manager for their own teams.
      parameters:
        - {name: month, in: query, description: "YYYY-MM; the running month if absent.", schema: {type: string}}
        - {name: user, in: query, description: "Only this person.", schema: {type: string}}
        - {name: team, in: query, description: "Only this team.", schema: {type: string}}
      responses:
        "200":
          description: Those that hold in the month.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/budget"}}
        default: {$ref: "#/components/responses/problem"}
    post:
      operationId: set_budget
      summary: Set or remove a budget
      description: |
        Roles: admin, and manager for their own teams. Name one user or one team.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [amount]
              properties:
                user: {type: string}
                team: {type: string}
                amount: {$ref: "#/components/schemas/money"}
                currency: {type: string}
                month: {type: string, description: From which it holds.}
                blocks: {type: boolean}
      responses:
        "200":
          description: The budget, or no row if the amount was null.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/budget"}}
        default: {$ref: "#/components/responses/problem"}

  /v1/spend/imports:
    get:
      operationId: list_spend_imports
      summary: List imports of bills
      description: |
        Roles: admin, auditor.
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/spend_import"}}
        default: {$ref: "#/components/responses/problem"}
    post:
      operationId: open_spend_import
      summary: Open an import
      description: |
        Roles: admin. Send its pieces, close it, and settle it until it is done. One that is left
        alone for an hour is dropped.
      parameters:
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [files]
              properties:
                files: {type: array, items: {type: string}}
                dry_run: {type: boolean}
      responses:
        "200":
          description: Its id.
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: {type: string}
        default: {$ref: "#/components/responses/problem"}

  /v1/spend/imports/{id}:
    get:
      operationId: show_spend_import
      summary: Show an import
      description: |
        Roles: admin, auditor.
      parameters:
        - {$ref: "#/components/parameters/id"}
      responses:
        "200":
          description: The import.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/spend_import"}]
        default: {$ref: "#/components/responses/problem"}

  /v1/spend/imports/{id}/pieces:
    post:
      operationId: stage_spend_piece
      summary: Add rows to an import
      description: |
        Roles: admin. `charges` is any number of `ITEM ROWS START END EXPORTED AMOUNT;`: an index into
        `items`, how many rows of the bill it sums, three times as minutes since 1970 (0 if
        unknown), and the amount net of credits.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [items, bundles]
              properties:
                items:
                  type: array
                  items: {type: array, description: "Service, SKU and location.", items: {type: string}}
                bundles:
                  type: array
                  items:
                    properties:
                      part: {type: integer}
                      account: {type: string}
                      month: {type: string}
                      currency: {type: string}
                      project: {type: string}
                      charges: {type: string}
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema:
                type: object
        default: {$ref: "#/components/responses/problem"}

  /v1/spend/imports/{id}/close:
    post:
      operationId: close_spend_import
      summary: Say what an import covers
      description: |
        Roles: admin. Each part, account, month and currency of the bundles needs a span.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [rows, spans]
              properties:
                rows: {type: integer}
                spans:
                  type: array
                  items:
                    properties:
                      part: {type: integer}
                      account: {type: string}
                      month: {type: string}
                      currency: {type: string}
                      kind: {enum: [export, statement, download, invoice]}
                      start: {type: string, format: date-time}
                      end: {type: string, format: date-time}
                      rate: {$ref: "#/components/schemas/money"}
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema:
                type: object
        default: {$ref: "#/components/responses/problem"}

  /v1/spend/imports/{id}/settle:
    post:
      operationId: settle_spend_import
      summary: Bring a closed import into force
      description: |
        Roles: admin. Repeat it until `done`. Nothing counts before then.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      responses:
        "200":
          description: How far it is, and at last the import.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/spend_import"}]
                properties:
                  done: {type: boolean}
                  percent: {type: integer}
                  waiting: {type: boolean, description: For another import.}
        default: {$ref: "#/components/responses/problem"}

  /v1/spend/imports/{id}/undo:
    post:
      operationId: undo_spend_import
      summary: Take an import back
      description: |
        Roles: admin. Repeat it until `done`. Nothing changes before then.
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/idempotency_key"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {type: string, maxLength: 500}
      responses:
        "200":
          description: How far it is, and at last the import.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/spend_import"}]
                properties:
                  done: {type: boolean}
                  percent: {type: integer}
                  waiting: {type: boolean, description: For another import.}
        default: {$ref: "#/components/responses/problem"}

  /v1/events:
    get:
      operationId: list_events
      summary: List events
      description: |
        Roles: admin, security, auditor.
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/sort"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/before"}
        - {$ref: "#/components/parameters/around"}
        - {$ref: "#/components/parameters/from"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/page"}]
                properties:
                  rows: {type: array, items: {$ref: "#/components/schemas/event"}}
                  archived: {$ref: "#/components/schemas/archived"}
        default: {$ref: "#/components/responses/problem"}

  /v1/events/count:
    get:
      operationId: count_events
      summary: Count events
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {name: most, in: query, schema: {type: integer, minimum: 1}, description: Stop counting the matches there.}
      responses:
        "200":
          description: The counts, within what the caller may see.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/count"}
        default: {$ref: "#/components/responses/problem"}

  /v1/events/stream:
    get:
      operationId: stream_events
      summary: Follow the audit log
      description: |
        Roles: admin, security, auditor. A message's `id` is `EPOCH-SEQ`; resuming from it gives no gap
        and no repeat. Another store's epoch, or a seq beyond the log, is `epoch_changed`.
        A place before the first event that is left in the store is `archived`.

        | `event` | `data` |
        |---|---|
        | none | an event |
        | `heartbeat` | `seq` (the last sent or filtered out), `time` and any `authorities`, as in the header; at the start and every second |
        | `change` | `resource`: a list that the caller may read and that may have changed |
        | `error` | a problem, such as `certificate_expired`; the stream then ends |
      parameters:
        - {$ref: "#/components/parameters/q"}
        - name: after
          in: query
          description: Start after this seq or message id, in place of now.
          schema: {type: string}
        - name: backlog
          in: query
          description: Start this many events back, counted before the filter.
          schema: {type: integer, minimum: 0, maximum: 100}
        - name: changes
          in: query
          description: Send `change` messages in place of events. Open to every role.
          schema: {enum: [only]}
        - name: Last-Event-ID
          in: header
          description: The last message id received. Outranks `after` and `backlog`.
          schema: {type: string}
      responses:
        "200":
          description: Server-Sent Events.
          content:
            text/event-stream:
              schema: {type: string}
        default: {$ref: "#/components/responses/problem"}

  /v1/events/{seq}:
    get:
      operationId: show_event
      summary: Show one event
      parameters:
        - {$ref: "#/components/parameters/seq"}
      responses:
        "200":
          description: The event.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/event"}
        default: {$ref: "#/components/responses/problem"}

  /v1/exports:
    post:
      operationId: record_export
      summary: Record an export
      description: |
        Roles: those that may read the resource. It adds an `export.made` event. A client calls it
        before it reads the rows from the resource's own list.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [resource]
              properties:
                resource: {type: string, examples: [devices, events]}
                filter: {type: string}
                format: {type: string, examples: [csv, json]}
      responses:
        "200":
          description: It is on record.
          content:
            application/json:
              schema: {type: object}
        default: {$ref: "#/components/responses/problem"}

  /v1/audit/checkpoint:
    get:
      operationId: sign_events
      summary: Have the audit log signed
      description: |
        Roles: admin, auditor. With `q`, it signs the run from the first match to the last.
        `anchor` is null, or ends at the last event that was archived and has the `filter` `seq:archived`.
      parameters:
        - {$ref: "#/components/parameters/q"}
      responses:
        "200":
          description: A new checkpoint, and the furthest that the portal has kept, or null.
          content:
            application/json:
              schema:
                type: object
                properties:
                  checkpoint: {$ref: "#/components/schemas/checkpoint"}
                  last_kept: {$ref: "#/components/schemas/checkpoint"}
                  retired: {type: string, description: PEM of the authorities that signed older ones.}
                  has_rows: {type: boolean, description: True if the portal serves /v1/audit/rows.}
                  anchor: {$ref: "#/components/schemas/checkpoint"}
                  archived: {$ref: "#/components/schemas/archived"}
        default: {$ref: "#/components/responses/problem"}

  /v1/audit/chain:
    get:
      operationId: read_chain
      summary: Read events as they are stored
      description: |
        Roles: admin, auditor. At most 1,000 a request, in order.
      parameters:
        - {name: after, in: query, description: A seq., schema: {type: integer}}
        - name: words_after
          in: query
          description: Look for the words of only the events after this seq in the index, which is slow.
          schema: {type: integer}
      responses:
        "200":
          description: The rows.
          content:
            application/json:
              schema:
                type: object
                properties:
                  archived: {$ref: "#/components/schemas/archived"}
                  links:
                    type: array
                    items:
                      type: object
                      properties:
                        seq: {type: integer}
                        body: {type: string, description: The bytes that are hashed.}
                        hash: {type: string}
                        time: {type: integer, description: In milliseconds.}
                        type: {type: string, description: What filters use.}
                        indexed: {type: boolean, description: Whether searches find it.}
                        checkpoint: {$ref: "#/components/schemas/checkpoint"}
        default: {$ref: "#/components/responses/problem"}

  /v1/audit/rows:
    get:
      operationId: read_audited_rows
      summary: Read the rows that are compared with the audit log
      description: |
        Roles: admin, auditor. At most 1,000 a request, oldest first. Each page is one snapshot.
      parameters:
        - {name: resource, in: query, schema: {type: string, enum: [devices, users, admins, vms], default: devices}}
        - {name: from, in: query, description: The `next` of the page before., schema: {type: integer}}
      responses:
        "200":
          description: The rows.
          content:
            application/json:
              schema:
                type: object
                properties:
                  seq: {type: integer, description: The latest event when the page was read.}
                  next: {type: [integer, "null"]}
                  rows:
                    type: array
                    items:
                      type: object
                      description: Its `id` and the fields that docs/audit.md lists. A list is JSON text.
                      additionalProperties: {type: string}
        default: {$ref: "#/components/responses/problem"}

  /v1/user-imports:
    post:
      operationId: start_user_import
      summary: Start an import of people
      description: |
        Roles: admin. Stage its rows, then accept it. One that is not accepted may be dropped after a day.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [file, total]
              properties:
                file: {type: string, description: What the audit log calls it.}
                reason: {type: string, description: For its suspensions.}
                total: {type: integer, minimum: 1, maximum: 1000000}
      responses:
        "200":
          description: The import.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/user_import"
        default: {$ref: "#/components/responses/problem"}

  /v1/user-imports/{id}:
    get:
      operationId: show_user_import
      summary: See how far an import is
      description: |
        Only for the admin who started it, as are the next two.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The import.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/user_import"
        default: {$ref: "#/components/responses/problem"}

  /v1/user-imports/{id}/rows:
    post:
      operationId: stage_users
      summary: Stage rows of an import
      description: |
        Changes no user. A row adds the person, or sets the fields that it has, or suspends them.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [rows]
              properties:
                from: {type: integer, description: The first row's position from 0.}
                rows:
                  type: array
                  maxItems: 1000
                  items:
                    type: object
                    required: [email]
                    properties:
                      email: {type: string}
                      name: {$ref: "#/components/schemas/short_text"}
                      team: {$ref: "#/components/schemas/short_text"}
                      project: {$ref: "#/components/schemas/short_text"}
                      suspend: {type: boolean}
      responses:
        "200":
          description: The import.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/user_import"
        default: {$ref: "#/components/responses/problem"}

  /v1/user-imports/{id}/accept:
    post:
      operationId: accept_user_import
      summary: Accept an import
      description: |
        A `conflict` unless every row is staged. From then on the portal carries out all of them,
        100 to a commit, across a restart if need be.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/idempotency_key"}
      responses:
        "200":
          description: The import.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/user_import"
        default: {$ref: "#/components/responses/problem"}

components:
  securitySchemes:
    certificate: {type: mutualTLS, description: Issued by the portal's own authority.}

  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    email: {name: email, in: path, required: true, schema: {type: string}}
    seq: {name: seq, in: path, required: true, schema: {type: integer}}
    reference: {name: reference, in: path, required: true, schema: {type: string}}
    q:
      name: q
      in: query
      description: |
        A filter of up to 32 terms, all of which must match: `word`, `"two words"`, `status:held`,
        `!status:revoked`, `seen:>7d`, `name:=exact`. Case, accents and Unicode form do not matter.
        A word matches anywhere, but in events only at the start of a word.
      schema: {type: string, maxLength: 1000}
    sort:
      name: sort
      in: query
      description: A field. A leading `-` reverses the order.
      schema: {type: string}
    limit:
      name: limit
      in: query
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    after:
      name: after
      in: query
      description: A page's `next`. Give at most one of `after`, `before`, `around` and `from`.
      schema: {type: string}
    before:
      name: before
      in: query
      description: A page's `previous`.
      schema: {type: string}
    around:
      name: around
      in: query
      description: The key (id, email or seq) of the row to put in the middle of the page.
      schema: {type: string}
    from:
      name: from
      in: query
      description: The last page.
      schema: {enum: [end]}
    idempotency_key:
      name: Idempotency-Key
      in: header
      description: |
        For at least a day after a request succeeded, the same caller, key and request get the
        first reply again and change nothing. The same key with another request is a `conflict`.
      schema: {type: string, maxLength: 200}

  responses:
    page:
      description: What went wrong, for a person to read.
      content:
        text/html:
          schema: {type: string}
    problem:
      description: |
        An RFC 9457 problem.

        | status | `code` | meaning |
        |---|---|---|
        | 400 | `bad_request` | a parameter or the body is wrong |
        | 400 | `bad_filter` | `q` cannot be read |
        | 401 | `certificate_required` | no client certificate |
        | 401 | `certificate_untrusted` | from another authority |
        | 401 | `certificate_expired` | past its end |
        | 401 | `certificate_not_yet_valid` | before its start |
        | 401 | `holder_unknown` | the portal has no record of its holder |
        | 403 | `wrong_certificate_kind` | a device's on a staff route, or the reverse |
        | 403 | `held` | the holder is on hold |
        | 403 | `revoked` | the holder is revoked |
        | 403 | `role_refused` | no role of the caller permits it |
        | 403 | `token_refused` | a join token is unknown, used or expired |
        | 403 | `invite_refused` | unknown, used, expired or cancelled |
        | 403 | `enrollment_refused` | wrong secret or code, or the attempt is over |
        | 403 | `sign_in_due` | the laptop must sign in before it renews again |
        | 404 | `not_found` | no such route or row |
        | 405 | `method_not_allowed` | the path takes another method |
        | 409 | `conflict` | it contradicts what is stored |
        | 409 | `ambiguous` | a name means several devices |
        | 409 | `epoch_changed` | the place is not in this log |
        | 410 | `archived` | those events have been moved to an archive |
        | 422 | `too_costly` | the query ran out of time |
        | 429 | `rate_limited` | too many requests from the address; see `Retry-After` |
        | 507 | `disk_full` | the portal's disk is full, and nothing was changed |
        | 500 | `failed` | a fault in the portal |
        | 503 | `unavailable` | the portal cannot serve just now |
        | 503 | `restore_pending` | it waits after a restore; staff can only read, and take access away |
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/problem"}

  schemas:
    waiting:
      type: object
      description: Present only while the portal waits after a restore.
      properties:
        detail: {type: string}
        fix: {type: string}
    archived:
      type: object
      description: Present only if the request reaches back to events that have been archived.
      properties:
        seq: {type: integer, description: The last of them.}
        until: {$ref: "#/components/schemas/time"}
    money: {type: [string, "null"], description: "An exact decimal, with up to 12 places."}
    spend:
      type: object
      properties:
        user: {type: string}
        name: {type: string}
        team: {type: string}
        currency: {type: string}
        billed: {$ref: "#/components/schemas/money"}
        estimated: {$ref: "#/components/schemas/money"}
        unbilled: {$ref: "#/components/schemas/money"}
        so_far: {$ref: "#/components/schemas/money"}
        last_month: {$ref: "#/components/schemas/money"}
        change_percent: {$ref: "#/components/schemas/money"}
        forecast: {$ref: "#/components/schemas/money"}
        budget: {$ref: "#/components/schemas/money"}
        month: {type: string, description: "The API gives it once, in the report; `sandbox-admin` adds it to each row."}
    spend_alert:
      type: object
      properties:
        type: {type: string}
        user: {type: [string, "null"]}
        team: {type: [string, "null"]}
        month: {type: string}
        currency: {type: string}
        amount: {$ref: "#/components/schemas/money"}
        budget: {$ref: "#/components/schemas/money"}
        budget_as_set: {$ref: "#/components/schemas/money"}
        blocks: {type: [boolean, "null"]}
        day: {type: [string, "null"]}
        usual: {$ref: "#/components/schemas/money"}
        locations: {type: [string, "null"]}
        text: {type: string}
    budget:
      type: object
      properties:
        user: {type: [string, "null"]}
        team: {type: [string, "null"]}
        month: {type: string}
        currency: {type: string}
        budget: {$ref: "#/components/schemas/money"}
        so_far: {$ref: "#/components/schemas/money"}
        percent: {$ref: "#/components/schemas/money"}
        blocks: {type: boolean}
    spend_import:
      type: object
      properties:
        id: {type: string}
        time: {type: string, format: date-time}
        actor: {type: string}
        status: {type: string}
        rows: {type: integer}
        months: {type: array, items: {type: string}}
        files: {type: array, items: {type: string}}
        changes: {type: array, description: "By month and currency: added, replaced and left_out, each also with _rows."}
    time: {type: [string, "null"], format: date-time}
    short_text: {type: string, maxLength: 200}
    reason: {type: string, maxLength: 500}
    pem: {type: string, description: Certificates as PEM.}
    csr: {type: string, maxLength: 4096, description: A PKCS 10 request for a P-256 key as PEM.}
    fingerprint: {type: string, pattern: "^sha256:[0-9a-f]{64}$"}
    roles: {type: array, items: {enum: [admin, security, helpdesk, manager, auditor]}}
    keys: {type: array, minItems: 1, maxItems: 1000, items: {type: string}}
    problem:
      type: object
      required: [type, status, code, title, detail]
      properties:
        type: {type: string, format: uri}
        status: {type: integer}
        code:
          enum: [bad_request, bad_filter, certificate_required, certificate_untrusted,
                 certificate_expired, certificate_not_yet_valid, holder_unknown,
                 wrong_certificate_kind, held, revoked, role_refused, invite_refused,
                 enrollment_refused, token_refused,
                 not_found, method_not_allowed, conflict, ambiguous,
                 epoch_changed, too_costly, failed, unavailable, sign_in_due,
                 rate_limited, archived, restore_pending, disk_full]
        title: {type: string, description: The cause.}
        next: {type: string, description: What to do about it.}
        detail: {type: string, description: Both together.}
    page:
      type: object
      required: [rows, previous, next]
      properties:
        rows: {type: array}
        previous: {type: [string, "null"]}
        next: {type: [string, "null"]}
        anchor:
          description: Only if the filter leaves out the row of `around`; where it would stand.
          properties: {row: {type: object}, index: {type: integer}}
        pruned:
          description: Only if rows that the filter could match were deleted as past their retention.
          properties: {until: {$ref: "#/components/schemas/time"}}
    count:
      type: object
      properties:
        matching: {type: integer}
        total: {type: integer}
    clock: {type: string, format: date-time, description: The time by the laptop's clock.}
    clock_skew: {type: integer, description: Seconds by which the laptop's clock was ahead.}
    standing:
      type: object
      properties:
        reference: {type: string}
        status: {$ref: "#/components/schemas/enrollment/properties/status"}
        step: {$ref: "#/components/schemas/enrollment/properties/step"}
        reason: {type: string, description: Once it has failed or timed out.}
        expires: {$ref: "#/components/schemas/time"}
        portal_time: {$ref: "#/components/schemas/time"}
    enrollment:
      type: object
      properties:
        reference: {type: string}
        started: {$ref: "#/components/schemas/time"}
        user: {type: string, description: "Until the sign-in, the owner of `old_device` if any."}
        name: {type: string}
        model: {type: string}
        os: {type: string}
        serial: {type: string}
        address: {type: string}
        method: {enum: [invite, sign_in, staff]}
        step: {enum: [started, at_provider, returned, signed_in, approval, approved, enrolled]}
        status: {enum: [open, pending, done, timed_out, failed]}
        reason: {type: string, description: "Why it failed, timed out or needs approval."}
        expires: {$ref: "#/components/schemas/time"}
        approved_by: {type: string}
        clock_skew: {$ref: "#/components/schemas/clock_skew"}
        old_device: {type: string, description: The device whose certificate the laptop showed.}
        device: {type: string, description: The device that it enrolled.}
    issued:
      type: object
      properties:
        certificate: {$ref: "#/components/schemas/pem"}
        cert_expires: {$ref: "#/components/schemas/time"}
        authorities: {$ref: "#/components/schemas/pem"}
    device:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        user: {type: string, description: The owner's email.}
        user_name: {type: string}
        model: {type: string}
        os: {type: string}
        serial: {type: string}
        status: {enum: [active, expired, held, revoked]}
        last_seen: {$ref: "#/components/schemas/time"}
        last_address: {type: string}
        cert_expires: {$ref: "#/components/schemas/time"}
        sessions: {type: integer, description: SSH sessions not reported closed.}
        refused_at: {$ref: "#/components/schemas/time"}
        refused_address: {type: string, description: Where a blocked laptop last tried from.}
        enrolled: {$ref: "#/components/schemas/time"}
        signed_in: {$ref: "#/components/schemas/time"}
        clock_skew: {$ref: "#/components/schemas/clock_skew"}
        replaces: {type: string, description: The id of an older record with the same serial or key.}
        replaced_by: {type: string, description: The id of a newer one.}
        blocked_at: {$ref: "#/components/schemas/time"}
        blocked_by: {type: string}
        reason: {type: string}
        cut:
          enum: [none, unconfirmed, confirmed, unknown]
          description: |
            `confirmed` once every VM that the laptop could have used has reported. `unknown` if a
            revoked VM has not reported for a week, or if a restore or rollback may have lost a VM.
    changed_device:
      allOf: [{$ref: "#/components/schemas/device"}]
      properties:
        changed: {type: boolean, description: False if the request altered nothing.}
        receipt: {type: array, items: {$ref: "#/components/schemas/receipt_line"}}
        not_known: {type: array, items: {$ref: "#/components/schemas/gap"}, description: What the receipt cannot vouch for.}
        other_records:
          type: array
          description: The records that `replaces` and `replaced_by` lead to, each with its own receipt.
          items:
            allOf: [{$ref: "#/components/schemas/changed_device"}]
            properties:
              goes_with_it: {type: boolean, description: A revoke or hold of the device applies to this record too.}
        admins: {type: array, items: {$ref: "#/components/schemas/admin"}, description: "The owner's, which still work."}
    ssh_line: {type: string, description: An Ed25519 key or certificate as in a .pub file.}
    alone: {type: boolean, description: Leave the same laptop's other records as they are.}
    gap:
      type: object
      description: Something that a receipt or a timeline cannot vouch for. More kinds may be added.
      properties:
        kind:
          enum: [vm_unconfirmed, other_laptops, files, lost_period, source_not_set_up, source_failing,
                 source_behind, vm_out_of_contact, reports_spooled, events_archived, sessions_deleted,
                 not_checked]
        subject: {type: string, description: "A VM's name, or portal, model_calls, events or sessions."}
        since: {$ref: "#/components/schemas/time"}
        until: {$ref: "#/components/schemas/time"}
        reason: {type: string, description: A sentence for people.}
    receipt_line:
      type: object
      description: One VM. Until it confirms, `locked_by` is when its lease ends at the latest.
      properties:
        vm: {type: string}
        vm_id: {type: string}
        status: {enum: [waiting, confirmed, stopped, unreachable, unbounded]}
        sessions: {type: integer, description: "Ended, once confirmed."}
        processes: {type: integer, description: "Killed, once confirmed."}
        milliseconds: {type: integer, description: "From the change to the confirmation."}
        started: {$ref: "#/components/schemas/time"}
        locked_by: {$ref: "#/components/schemas/time"}
        out_of_service: {type: boolean, description: "The VM is revoked, or is not known to have joined."}
    vm:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        user: {type: string}
        address: {type: string}
        kind: {enum: [container, vm], description: Empty until it has joined.}
        account: {type: string}
        status: {enum: [pending, active, expired, revoked]}
        wanted: {enum: [running, stopped]}
        actual: {enum: [running, stopped, failed, unknown], description: Unknown after 25 s of silence.}
        detail: {type: string}
        sessions: {type: integer}
        last_seen: {$ref: "#/components/schemas/time"}
        cert_expires: {$ref: "#/components/schemas/time"}
        added: {$ref: "#/components/schemas/time"}
        difference: {type: string, description: Why it is not as wanted; empty if it is.}
        stop: {enum: [owner, idle, staff], description: Empty unless it is wanted stopped.}
        stopped_by: {type: string, description: "Empty for a laptop, as is the reason."}
        stop_reason: {type: string}
        home: {enum: [lasting, ephemeral]}
        disk_state: {enum: [ok, over_limit, host_full, unknown]}
        set_aside: {$ref: "#/components/schemas/set_aside"}
        egress: {enum: [none, model, packages, named, open]}
        egress_source: {enum: [default, own]}
        egress_hosts: {$ref: "#/components/schemas/named_hosts"}
        limits: {type: object, description: Those that are its own and not the organisation's.}
        folders: {type: array, items: {$ref: "#/components/schemas/folder"}}
        policy: {enum: [applied, pending], description: Whether its agent has heard of every change.}
        in_force: {$ref: "#/components/schemas/in_force"}
        started: {$ref: "#/components/schemas/time"}
        cpu_percent: {type: integer, description: Of one core.}
        memory_bytes: {type: integer}
        disk_bytes: {type: integer}
        machine: {type: string, description: "Its Compute Engine instance, as projects/P/zones/Z/instances/N."}
        machine_status: {type: string, description: As Google last gave it.}
        machine_error: {type: string}
        who_can_start:
          enum: [owner, helpdesk, security]
          description: Empty unless it is stopped. Each value includes those after it, and admins.
    in_force:
      type: object
      description: What the agent has set up. Empty unless the sandbox is known to run.
      properties:
        walls:
          type: array
          items: {enum: [account, files, processes, network, memory, cpu, process_count]}
        limits: {type: object}
        limits_wanted: {type: object}
        wall_gaps: {type: array, items: {type: string}, description: Sentences that say where this host does less than its walls promise.}
        egress: {type: string}
        model_blocked: {type: boolean}
        folders: {type: array, items: {$ref: "#/components/schemas/folder"}}
        location: {type: string, description: Claude Code's.}
        notes: {type: array, items: {type: string}, description: What Claude Code lacks.}
        started: {$ref: "#/components/schemas/time"}
    folder:
      type: object
      properties:
        path: {type: string}
        name: {type: string}
        writable: {type: boolean}
        refused: {type: string, description: Why the agent left it out.}
    limit:
      description: 0 is no limit.
      oneOf: [{type: integer}, {enum: [default]}]
    named_hosts:
      type: array
      maxItems: 100
      items: {type: string, description: "A name, *.NAME or an address; with :PORT unless that is 443."}
    authority:
      type: object
      properties:
        generation: {type: integer}
        status: {enum: [current, outgoing, retired]}
        fingerprint: {$ref: "#/components/schemas/fingerprint"}
        issuer: {type: string, description: Empty if it signs itself.}
        expires: {$ref: "#/components/schemas/time"}
        certificate: {$ref: "#/components/schemas/pem"}
    straggler:
      type: object
      properties:
        id: {type: string}
        kind: {enum: [laptop, vm, staff]}
        name: {type: string}
        user: {type: string}
        status: {enum: [active, expired, held]}
        last_seen: {$ref: "#/components/schemas/time"}
        cert_expires: {$ref: "#/components/schemas/time"}
    host:
      type: object
      properties:
        id: {type: string}
        host: {type: string}
        vm: {type: string}
        vm_id: {type: string}
        user: {type: string}
        status: {enum: [reached, refused], description: Of the latest try.}
        reached: {type: integer}
        refused: {type: integer}
        last_seen: {$ref: "#/components/schemas/time"}
        reason: {type: string}
    vm_issued:
      allOf: [{$ref: "#/components/schemas/issued"}]
      properties:
        id: {type: string}
        name: {type: string}
        user: {type: string}
        host_certificate: {$ref: "#/components/schemas/ssh_line"}
        address: {type: string, description: Only on joining.}
    session:
      type: object
      properties:
        id: {type: string}
        user: {type: string}
        device_name: {type: string}
        device: {type: string}
        vm: {type: string}
        vm_id: {type: string}
        address: {type: string}
        status: {enum: [open, ending, closed, unknown], description: Unknown if its VM is silent.}
        started: {$ref: "#/components/schemas/time"}
        ended: {$ref: "#/components/schemas/time"}
        end_reason: {type: string}
        bytes_in: {type: integer, description: "From the laptop to the VM."}
        bytes_out: {type: integer}
        certificate: {type: string, description: "The SSH certificate's serial."}
    report:
      type: object
      description: |
        A session report also has the fields of a session, and a refusal its `address`. An egress
        report has `host`, `refused`, `reason`, `count` and `time`. A usage report is a sum of calls:
        `time`, `model`, `calls`, `input_tokens`, `output_tokens`, `cache_read_tokens`,
        `cache_write_tokens` and `cost_usd`, a decimal string or null.
      properties:
        seq: {type: integer, description: "Rises. One that is not above `acked` is skipped."}
        type: {enum: [session, cut, refused, egress, usage, set_aside]}
        homes: {type: array, items: {type: string}, description: "For set_aside: the ids of all that the VM now has."}
        device: {type: string}
        cuts: {type: integer, description: "For a cut: the counter that is now dealt with."}
        sessions: {type: integer}
        processes: {type: integer}
        others: {type: integer, description: "For a cut: other laptops' sessions that still have programs."}
    witness:
      type: object
      description: What the portal forbids on this VM, signed by its authority. A portal that has lost that part of its past applies it again.
      properties:
        statement: {type: string, description: JSON that only the portal reads.}
        signature: {type: string}
        revoked: {type: boolean, description: From an agent that was once told that its VM is revoked.}
    set_aside:
      type: array
      description: The ephemeral homes that were kept and not wiped, oldest first.
      items:
        type: object
        properties:
          id: {type: string, description: Also the name of its folder.}
          reason: {type: string}
          since: {type: string, format: date-time}
          until: {type: string, format: date-time}
          discard: {type: boolean, description: The agent is to delete it.}
    agent_state:
      type: object
      properties:
        epoch: {type: string}
        version: {type: integer}
        id: {type: string}
        name: {type: string}
        user: {type: string}
        wanted: {enum: [running, stopped]}
        lease_ms: {type: integer, description: "0 if the lease is off."}
        run: {type: string, description: New at each start of the portal.}
        unchanged: {type: boolean}
        spread_ms: {type: integer, description: After a failed request an idle agent waits a random part of this.}
        acked: {type: integer}
        devices:
          type: array
          items: {properties: {id: {type: string}, allowed: {type: boolean}, cuts: {type: integer}, status: {enum: [active, held, revoked]}, stamp: {type: integer, description: Rises with each block.}}}
        revoked: {type: array, items: {type: string}, description: The owner's revoked laptops. They are in `devices` only until the VM has confirmed their cut.}
        end_sessions: {type: array, items: {type: string}}
        life: {type: integer, description: Rises with every stop and start.}
        witness: {$ref: "#/components/schemas/witness"}
        witnessed: {type: integer, description: Changes when the portal applies a lost statement of this VM's.}
        signer: {type: integer, description: The generation of the authority that signs statements.}
        stop: {type: string, description: This and the next three are sent only for an ephemeral sandbox.}
        concerns: {type: integer, description: Differs after any block or alert that concerns the owner.}
        in_question: {type: boolean, description: The owner is suspended or has a laptop on hold.}
        set_aside: {$ref: "#/components/schemas/set_aside"}
        policy:
          properties:
            transfer: {enum: ["off", upload, both]}
            forwarding: {type: boolean}
            ephemeral: {type: boolean}
            egress:
              type: object
              description: "`level`, `model_blocked`, `window_ms`, and the host lists `model`, `mirrors`, `hosts` and `google`."
            limits: {type: object}
            folders: {type: array, items: {$ref: "#/components/schemas/folder"}}
            claude: {properties: {project: {type: string}, location: {type: string}, fence: {type: boolean}}}
        user_authorities: {type: array, items: {$ref: "#/components/schemas/ssh_line"}}
    user:
      type: object
      properties:
        email: {type: string}
        name: {type: string}
        team: {type: string}
        project: {type: string}
        added: {$ref: "#/components/schemas/time"}
        status: {enum: [active, suspended, offboarded]}
        blocked_at: {$ref: "#/components/schemas/time"}
        blocked_by: {type: string}
    blocked_user:
      allOf: [{$ref: "#/components/schemas/user"}]
      properties:
        changed: {type: boolean}
        devices: {type: array, items: {$ref: "#/components/schemas/changed_device"}}
        admins: {type: array, items: {$ref: "#/components/schemas/admin"}, description: Their own.}
        more_admins: {type: boolean, description: "True if they have older staff records than the 10 in `admins`."}
        has_added: {type: array, items: {$ref: "#/components/schemas/admin"}, description: "Those that they added, which still work."}
    condition:
      type: object
      description: A check of the portal itself.
      properties:
        name: {type: string, examples: [restore, disk, store, authority, webhook, recovery_key]}
        title: {type: string}
        status: {enum: [ok, warning, failed, unknown]}
        detail: {type: string}
        fix: {type: string, description: Empty if the status is `ok`.}
    concern:
      type: object
      properties:
        name: {type: string, examples: [unconfirmed, tried_again, failed_enrollments, silent_vms]}
        title: {type: string}
        urgency: {enum: [alarm, warning, total]}
        count: {type: integer}
        resource: {type: string}
        filter: {type: string, description: "As `q` on that resource, it lists the rows counted."}
        examples: {type: array, items: {type: string}}
        trend: {type: array, items: {type: integer}, description: "New ones in each 24 hours, oldest first."}
        not_known: {type: string, description: "Why nothing feeds this count, or empty if something does."}
    match:
      type: object
      description: It also has the whole row that was found, as `row`.
      properties:
        kind: {type: string, examples: [user, device, vm, admin, enrollment, session]}
        name: {type: string}
        user: {type: string}
        status: {type: string}
        detail: {type: string}
        id: {type: string, description: The key of its row.}
    address:
      type: object
      properties:
        address: {type: string}
        first_seen: {$ref: "#/components/schemas/time"}
        last_seen: {$ref: "#/components/schemas/time"}
        events: {type: integer, description: Since then.}
        new: {type: boolean, description: The laptop had not used it before then.}
    diagnosis:
      type: object
      properties:
        email: {type: string}
        status: {enum: [ok, broken]}
        cause: {type: string, description: "`none`, or one of those in cant-connect.md."}
        link: {type: string, description: The first that is broken.}
        problem: {type: string}
        say: {type: string, description: To be read out to the person.}
        fix: {type: string, description: What staff must do.}
        device: {type: string, description: The id of the laptop that it is about.}
        enrollment: {type: string, description: Or the reference of the attempt.}
        other_devices: {type: array, items: {$ref: "#/components/schemas/device"}}
        links:
          type: array
          items:
            type: object
            properties:
              link: {type: string}
              title: {type: string}
              status: {enum: [ok, note, broken, not_checked]}
              finding: {type: string}
    admin:
      type: object
      properties:
        id: {type: string}
        email: {type: string}
        roles: {$ref: "#/components/schemas/roles"}
        teams: {type: array, items: {type: string}}
        status: {enum: [active, pending, expired, revoked]}
        source: {enum: [request, sign_in, card]}
        fingerprint: {type: string, description: Of a card's certificate.}
        cert_expires: {$ref: "#/components/schemas/time"}
        added: {$ref: "#/components/schemas/time"}
        added_by: {type: string}
    checkpoint:
      type: [object, "null"]
      description: docs/audit.md says which bytes are signed.
      properties:
        first: {type: integer}
        seq: {type: integer, description: The last event that it covers.}
        previous: {type: string, description: The hash before `first`.}
        hash: {type: string}
        time: {$ref: "#/components/schemas/time"}
        filter: {type: string}
        authority: {type: string, description: The signer's fingerprint.}
        signature: {type: string}
    provisioning:
      type: object
      properties:
        email: {type: string}
        status: {enum: [none, planned, running, done, failed]}
        project: {type: string}
        machine: {type: string}
        started: {type: [string, "null"]}
        step: {type: string, description: The one that is running or has failed.}
        error: {type: string, description: Also while a step is being tried again.}
        fix: {type: string}
        by_hand: {type: array, items: {type: string}, description: What Google leaves to a person.}
        steps:
          type: array
          items:
            type: object
            properties:
              step: {type: string}
              title: {type: string}
              status: {enum: [planned, running, done, failed]}
              action: {type: string}
              note: {type: string}
    source:
      type: object
      properties:
        name: {enum: [provisioning, compute, billing, logs]}
        title: {type: string}
        last_success: {type: [string, "null"]}
        error: {type: string}
    model_call:
      type: object
      required: [id, time]
      properties:
        id: {type: string, pattern: "^[0-9a-f]{32}$", description: The same for every entry of one call.}
        time: {$ref: "#/components/schemas/time"}
        project: {type: string}
        location: {type: string}
        model: {type: string}
        method: {type: string}
        caller: {type: string}
        address: {type: string}
        status: {type: integer, description: A google.rpc.Code.}
    user_import:
      type: object
      properties:
        id: {type: string}
        status: {enum: [staging, accepted, done]}
        file: {type: string}
        reason: {type: string}
        actor: {type: string}
        address: {type: string}
        total: {type: integer}
        done: {type: integer}
        spared: {type: integer, description: Not suspended because they were the last admin.}
    event:
      type: object
      required: [seq, time, type, actor, outcome, hash]
      properties:
        seq: {type: integer, description: Gapless from 1.}
        time: {$ref: "#/components/schemas/time"}
        type: {type: string, examples: [device.revoked, user.added, access.refused]}
        actor: {type: string}
        target: {type: string}
        outcome: {type: string, examples: [ok, failed, refused]}
        user: {type: string, description: The email of the person concerned.}
        device: {type: string, description: The id of the device concerned.}
        address: {type: string}
        detail: {type: object}
        hash:
          type: string
          description: |
            SHA-256, in hex, of the previous hash (nothing before the first) followed by this
            event as compact JSON, members in the order sent, without `hash`.
