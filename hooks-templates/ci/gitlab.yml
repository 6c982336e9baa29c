# Written by `mergeseal install --ci gitlab`, and included from .gitlab-ci.yml.
# Turn on "Pipelines must succeed".
#
# Set two CI/CD variables, and do not mark them as protected:
#   MERGESEAL_URL      the address of a release archive for Linux
#   MERGESEAL_SHA256   its checksum
# With MERGESEAL_GIT_URL and MERGESEAL_GIT_REV in their place, each run builds it, and needs an image with Rust.
mergeseal:
#if review
  image: node:lts
  # A review that is cut off has been paid for, and its block would be lost.
  interruptible: false
  resource_group: mergeseal-$CI_COMMIT_REF_SLUG
#else
  image: buildpack-deps:stable-scm
  interruptible: true
#end
#if other jobs
  # Every pipeline has this stage. The job waits for no other, and holds none up.
  stage: .post
  needs: []
#end
  rules:
#if merge requests
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
#else
    # Your other jobs run for branches. A pipeline for the merge request would hide their results.
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_COMMIT_REF_PROTECTED != "true"
#end
  variables:
    GIT_STRATEGY: none
  before_script: []
  after_script: []
  services: []
  cache: []
  script:
    - |
      TOOLS=$(mktemp -d)
      (
        @get.sh@
      )
    - |
      export LOGIN=gitlab-ci-token GH_TOKEN="${MERGESEAL_PUSH_TOKEN:-$CI_JOB_TOKEN}"
      REPOSITORY=${CI_MERGE_REQUEST_PROJECT_URL:-$CI_PROJECT_URL}.git
      TARGET=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME}
      # A merge train is judged as a whole. Otherwise it is the merge request's own head.
      NUMBER='' COMMIT=$CI_COMMIT_SHA
      if [ "${CI_MERGE_REQUEST_EVENT_TYPE-}" != merge_train ]; then
        NUMBER=${CI_MERGE_REQUEST_IID-} COMMIT=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
      fi
#if review
      REVIEW=true
#end
      (
        @check.sh@
      )
