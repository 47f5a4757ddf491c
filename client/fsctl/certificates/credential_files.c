/* The two files of a credential. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <openssl/pem.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/fsctl/certificates/credential.h"

typedef struct {
    char certificate[2 * PATH_MAX];
    char key[2 * PATH_MAX];
} Paths;

static Paths paths_of(const char *folder, const char *stem)
{
    Paths paths;
    snprintf(paths.certificate, sizeof(paths.certificate), "%s/%s.crt", folder, stem);
    snprintf(paths.key, sizeof(paths.key), "%s/%s.key", folder, stem);
    return paths;
}

bool credential_exists(const char *folder, const char *stem)
{
    Paths paths = paths_of(folder, stem);
    struct stat status;
    return lstat(paths.certificate, &status) == 0 || lstat(paths.key, &status) == 0;
}

static bool write_new(const char *path, const Credential *credential, bool is_key, Error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_key ? 0600 : 0644);
    if (descriptor < 0 && errno == EEXIST) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "%s exists; to have a new one made, move the .crt and the .key away", path);
    }
    if (descriptor < 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION, "cannot make %s: %s", path, strerror(errno));
    }
    BIO *file = BIO_new_fd(descriptor, BIO_NOCLOSE);
    bool is_written =
        file != NULL &&
        (is_key ? PEM_write_bio_PrivateKey(file, credential->key, NULL, NULL, 0, NULL, NULL)
                : PEM_write_bio_X509(file, credential->certificate)) == 1 &&
        fsync(descriptor) == 0;
    if (!is_written) {
        error_set(error, ERROR_FAILED_PRECONDITION, "cannot write %s: %s", path, strerror(errno));
        unlink(path);
    }
    BIO_free(file);
    close(descriptor);
    return is_written;
}

bool credential_save(const Credential *credential, const char *folder, const char *stem,
                     Error *error)
{
    Paths paths = paths_of(folder, stem);
    if (!write_new(paths.certificate, credential, false, error)) {
        return false;
    }
    if (!write_new(paths.key, credential, true, error)) {
        unlink(paths.certificate);
        return false;
    }
    return true;
}

static bool read_one(const char *path, Credential *credential, bool is_key, Error *error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return FAIL(error, ERROR_NOT_FOUND,
                    "cannot read %s: %s; give the folder of fsctl certificate init, as its owner",
                    path, strerror(errno));
    }
    bool is_read = is_key ? PEM_read_PrivateKey(file, &credential->key, NULL, "") != NULL
                          : PEM_read_X509(file, &credential->certificate, NULL, "") != NULL;
    fclose(file);
    return is_read || FAIL(error, ERROR_INVALID_ARGUMENT,
                           "%s is not as fsctl certificate init made it; use a new folder", path);
}

bool credential_load(Credential *credential, const char *folder, const char *stem, Error *error)
{
    Paths paths = paths_of(folder, stem);
    return read_one(paths.certificate, credential, false, error) &&
           read_one(paths.key, credential, true, error) &&
           (X509_check_private_key(credential->certificate, credential->key) == 1 ||
            FAIL(error, ERROR_INVALID_ARGUMENT, "%s is not the key of %s; use a new folder",
                 paths.key, paths.certificate));
}
